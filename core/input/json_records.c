/* Every chunk but the last ends with a record's closing bracket, so every chunk but the first
 * starts between two records. All that a thread needs to know is which list they belong to. */
#include "core/input/json_records.h"

#include "core/input/json_boundary.h"

#define LIST_UNWANTED SIZE_MAX

struct json_thread {
    struct json_cursor cursor;
    char padding[128]; /* keeps threads off each other's cache lines */
};

struct json_records {
    const struct record_reader *reader;
    void *data;
    struct arena *arena;
    struct json_thread *threads;
    atomic_uint lists_found;

    /* For the steps that run one at a time. */
    bool resumed;
    size_t list;      /* in which the next chunk starts */
    size_t next_list; /* in which it ends */
};

/* The list that the last key before `at` names. Keys are compared as written, so that the cut,
 * which cannot decode them, and the parse always agree. */
static size_t list_keyed_before(const struct record_reader *reader, const char *begin,
                                const char *at)
{
    const char *closing = memrchr(begin, '"', (size_t)(at - begin));
    const char *opening = closing ? memrchr(begin, '"', (size_t)(closing - begin)) : NULL;
    if (!opening || opening == begin || opening[-1] == '\\') {
        return LIST_UNWANTED;
    }
    for (size_t i = 0; i < reader->list_count; i++) {
        if (text_equal(reader->lists[i], text_between(opening + 1, closing))) {
            return i;
        }
    }
    return LIST_UNWANTED;
}

static size_t cut_after_record(void *data, struct text bytes)
{
    static const int depths[] = {[LAYOUT_LINES] = 0, [LAYOUT_ARRAY] = 1, [LAYOUT_DOCUMENT] = 2};
    struct json_records *records = data;
    enum json_layout layout = records->reader->layout;
    struct json_boundary cut = json_boundary_find(bytes, depths[layout], records->resumed);
    if (cut.list && layout == LAYOUT_DOCUMENT) {
        records->next_list = list_keyed_before(records->reader, bytes.data, cut.list);
    }
    /* A stray quote hides the end of every record, as a very long record does. Only a parse can
     * tell the two apart.
     */
    return cut.size == 0 && bytes.size >= JSON_RECORD_LIMIT ? bytes.size : cut.size;
}

static void prepare_chunk(void *data, struct chunk *chunk)
{
    struct json_records *records = data;
    chunk->parser_state = records->list;
    records->list = records->next_list;
    records->resumed = true;
}

/* One chunk's parse. */
struct chunk_pass {
    struct json_records *records;
    struct record_place place;
    bool paused; /* the chunk ended between two records */
};

static bool read_record(struct chunk_pass *pass)
{
    struct json_cursor *cursor = pass->place.cursor;
    const struct json_records *records = pass->records;
    bool read = pass->place.list == LIST_UNWANTED
                    ? cursor_skip(cursor)
                    : records->reader->read(records->data, cursor, &pass->place);
    pass->paused = cursor->at == cursor->end && !pass->place.chunk->last;
    return read;
}

static bool read_lines(struct chunk_pass *pass)
{
    while (cursor_peek(pass->place.cursor) != 0) {
        if (!read_record(pass)) {
            return false;
        }
    }
    return true;
}

static bool read_items(struct chunk_pass *pass)
{
    while (!pass->paused && cursor_next_item(pass->place.cursor)) {
        if (!read_record(pass)) {
            return false;
        }
    }
    return !pass->place.cursor->failed;
}

static bool read_member(struct chunk_pass *pass, struct text key)
{
    struct json_cursor *cursor = pass->place.cursor;
    pass->place.list = list_keyed_before(pass->records->reader, cursor->begin, cursor->at);
    if (pass->place.list == LIST_UNWANTED) {
        if (cursor_peek(cursor) != '[') {
            return cursor_skip(cursor);
        }
    } else {
        unsigned bit = 1U << pass->place.list;
        if (atomic_fetch_or(&pass->records->lists_found, bit) & bit) {
            return cursor_fail_at(cursor, cursor->at, "the key \"%.*s\" appears twice",
                                  TEXT_ARGS(key));
        }
    }
    return cursor_enter_array(cursor) && read_items(pass);
}

static bool read_members(struct chunk_pass *pass)
{
    struct text key;
    while (!pass->paused && cursor_next_key(pass->place.cursor, &key)) {
        if (!read_member(pass, key)) {
            return false;
        }
    }
    return !pass->place.cursor->failed;
}

static bool read_layout(struct chunk_pass *pass)
{
    bool first = pass->place.chunk->index == 0;
    switch (pass->records->reader->layout) {
    case LAYOUT_LINES:
        return read_lines(pass);
    case LAYOUT_ARRAY:
        return (!first || cursor_enter_array(pass->place.cursor)) && read_items(pass);
    default:
        return (first ? cursor_enter_object(pass->place.cursor) : read_items(pass)) &&
               read_members(pass);
    }
}

static bool parse_chunk(void *data, const struct chunk *chunk, size_t thread, struct error *error)
{
    struct json_records *records = data;
    struct chunk_pass pass = {
        .records = records,
        .place = {.chunk = chunk,
                  .cursor = &records->threads[thread].cursor,
                  .thread = thread,
                  .list = chunk->parser_state},
    };
    cursor_start(pass.place.cursor, text_between(chunk->begin, chunk->end), chunk->position, error);
    if (read_layout(&pass) && cursor_finish(pass.place.cursor)) {
        return !records->reader->finish ||
               records->reader->finish(records->data, &pass.place, error);
    }
    if (!chunk->last && pass.place.cursor->at == chunk->end &&
        chunk->end - chunk->begin >= JSON_RECORD_LIMIT) {
        cursor_fail_at(pass.place.cursor, chunk->begin, "a JSON record is longer than %d MiB",
                       JSON_RECORD_LIMIT >> 20);
        error->kind = ERROR_LIMIT;
    }
    return false;
}

static bool append_chunk(void *data, size_t thread, struct error *error)
{
    const struct json_records *records = data;
    return records->reader->append(records->data, thread, error);
}

bool json_records_read(const struct context *context, struct stream *stream,
                       const struct record_reader *reader, void *data, uint32_t *lists_found,
                       struct error *error)
{
    const struct chunk_parser parser = {.cut = cut_after_record,
                                        .prepare = prepare_chunk,
                                        .parse = parse_chunk,
                                        .append = reader->append ? append_chunk : NULL};
    struct json_records records = {
        .reader = reader, .data = data, .arena = arena_scratch(context->arena)};
    records.threads =
        records.arena ? ARENA_NEW(records.arena, struct json_thread, context_thread_count(context))
                      : NULL;
    if (!records.threads) {
        return FAIL_MEMORY(error);
    }
    for (size_t thread = 0; thread < context_thread_count(context); thread++) {
        records.threads[thread].cursor.arena = records.arena;
    }
    bool read = chunks_parse(context, stream, &parser, &records, error);
    if (lists_found) {
        *lists_found = records.lists_found;
    }
    arena_destroy(records.arena);
    return read;
}
