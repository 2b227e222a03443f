/* Rows as JSON objects: one after another (JSON Lines), or in a list, as inline rows are. The
 * columns are the keys of the first rows; a row that lacks one has an empty cell there. */
#include "core/formats/tables/reader.h"
#include "core/input/json_boundary.h"
#include "core/input/json_fields.h"
#include "core/input/json_records.h"
#include "core/input/lines.h"

struct json_header {
    enum json_layout layout;
    struct intern keys; /* of the first rows */
};

struct header_scan {
    struct table_reader *reader;
    struct arena *scratch;
};

static bool add_keys(struct table_reader *reader, struct json_cursor *cursor)
{
    struct json_header *header = reader->layout;
    if (!cursor_enter(cursor, '{', "a row, as an object of named cells")) {
        return false;
    }
    for (struct text key; cursor_next_key(cursor, &key) && cursor_skip(cursor);) {
        uint32_t index = intern_add(&header->keys, key);
        if (index == INTERN_NONE) {
            return FAIL_MEMORY(cursor->error);
        }
        if (index == reader->name_count && !table_reader_add_name(reader, key, cursor->error)) {
            return false;
        }
    }
    return !cursor->failed;
}

/* Takes the keys of the whole rows in the first chunk's worth of bytes, or of the first row. */
static bool read_header(void *data, struct stream *stream, struct error *error)
{
    const struct header_scan *scan = data;
    struct table_reader *reader = scan->reader;
    bool is_list = ((const struct json_header *)reader->layout)->layout == LAYOUT_ARRAY;
    struct text head = {0};
    for (size_t size = CHUNK_BYTES; !head.size && size <= 2 * (size_t)JSON_RECORD_LIMIT;
         size *= 2) {
        if (!stream_peek(stream, size, &head, error)) {
            return false;
        }
        reader->names_incomplete = head.size == size;
        if (reader->names_incomplete) {
            head.size = json_boundary_find(head, is_list, false).size;
        }
    }
    char *copy = ARENA_NEW(scan->scratch, char, head.size + STREAM_PADDING);
    if (!copy) {
        return FAIL_MEMORY(error);
    }
    struct json_cursor cursor = {.arena = scan->scratch};
    cursor_start(&cursor, (struct text){memcpy(copy, head.data, head.size), head.size},
                 stream_position(stream), error);
    bool read = !is_list || !head.size || cursor_enter_array(&cursor);
    while (read && cursor_peek(&cursor) && (!is_list || cursor_next_item(&cursor))) {
        read = add_keys(reader, &cursor);
    }
    return read && !cursor.failed;
}

struct json_row_thread {
    struct text_batch batch;
    struct json_fields fields;
    bool in_chunk;
    struct line_counter lines;
};

struct json_body {
    const struct context *context;
    const struct table_reader *reader;
    struct json_header *header;
    struct json_row_thread *threads;
    size_t *first_uses;
    size_t early_keys;      /* of the header's names; the caller added the others */
    atomic_bool *late_seen; /* for each of those others */
};

static bool read_cell(struct json_cursor *cursor, struct text key, enum cell_form form,
                      struct text *cell)
{
    switch (cursor_type(cursor)) {
    case CURSOR_STRING:
        if (!cursor_string(cursor, cell)) {
            return false;
        }
        *cell = text_trim(*cell);
        return true;
    case CURSOR_NUMBER:
        return cursor_number_text(cursor, cell);
    case CURSOR_NULL:
        *cell = TEXT("");
        return cursor_skip(cursor);
    case CURSOR_ARRAY:
    case CURSOR_OBJECT:
        if (form != CELL_NESTED) {
            return cursor_fail_at(cursor, cursor->at,
                                  "\"%.*s\" holds a list or an object, " NESTED_CELL_ADVICE
                                  " (pandas writes rows with orient=\"records\")",
                                  TEXT_ARGS(key));
        }
        return cursor_raw(cursor, cell);
    default:
        return cursor_raw(cursor, cell);
    }
}

static bool read_member(const struct json_body *json, struct json_row_thread *thread, size_t key,
                        struct json_cursor *cursor)
{
    const struct table_reader *reader = json->reader;
    struct text unknown = thread->fields.unknown_key;
    thread->fields.unknown_key.size = 0;
    if (unknown.size && name_patterns_match(&reader->missed, unknown)) {
        return cursor_fail_at(cursor, cursor->at,
                              "this row has the key \"%.*s\", but the first rows lack it; give it "
                              "in the first row too, even as null",
                              TEXT_ARGS(unknown));
    }
    size_t column = key == FIELD_UNKNOWN ? COLUMN_ABSENT : json->first_uses[key];
    if (column == COLUMN_ABSENT) {
        return cursor_skip(cursor);
    }
    if (key >= json->early_keys && !json->late_seen[key - json->early_keys]) {
        json->late_seen[key - json->early_keys] = true;
    }
    struct text_batch *batch = &thread->batch;
    struct text *cell = &batch->texts[column * batch->capacity + batch->batch.count];
    if (cell->data) {
        return cursor_fail_at(cursor, cursor->at, "the key \"%.*s\" appears twice in one row",
                              TEXT_ARGS(reader->names[key]));
    }
    batch->columns[column].has_strings |= cursor_peek(cursor) == '"';
    return read_cell(cursor, reader->names[key], reader->sink->columns[column].form, cell);
}

static bool read_cells(const struct json_body *json, struct json_row_thread *thread,
                       struct json_cursor *cursor)
{
    const size_t capacity = thread->batch.capacity;
    const struct row_sink *sink = json->reader->sink;
    struct text *row = thread->batch.texts + thread->batch.batch.count;
    for (size_t column = 0; column < sink->column_count; column++) {
        row[column * capacity] = (struct text){NULL, 0};
    }
    if (!fields_enter(&thread->fields, cursor)) {
        return false;
    }
    for (size_t key; fields_next(&thread->fields, cursor, &key);) {
        if (!read_member(json, thread, key, cursor)) {
            return false;
        }
    }
    for (size_t column = 0; !cursor->failed && column < sink->column_count; column++) {
        size_t index = sink->columns[column].index;
        struct text *cell = &row[column * capacity];
        if (!cell->data && sink->columns[column].needs_key && json->first_uses[index] == column) {
            return cursor_fail_at(cursor, cursor->at, "this row lacks the key \"%.*s\"",
                                  TEXT_ARGS(json->reader->names[index]));
        }
        cell->data = cell->data ? cell->data : "";
    }
    return !cursor->failed;
}

static bool start_chunk(const struct json_body *json, struct json_row_thread *thread,
                        const struct chunk *chunk)
{
    const struct row_sink *sink = json->reader->sink;
    if (!thread->batch.capacity) {
        if (!text_batch_start(&thread->batch, json->context->arena, json->reader,
                              json->header->layout == LAYOUT_LINES)) {
            return false;
        }
        for (size_t column = 0; column < sink->column_count; column++) {
            thread->batch.columns[column] =
                thread->batch.columns[json->first_uses[sink->columns[column].index]];
        }
        thread->fields.index = &json->header->keys;
    }
    thread->lines = line_counter_of(text_between(chunk->begin, chunk->end), chunk->position.line);
    thread->in_chunk = true;
    return true;
}

static bool read_row(void *data, struct json_cursor *cursor, const struct record_place *place)
{
    const struct json_body *json = data;
    struct json_row_thread *thread = &json->threads[place->thread];
    struct text_batch *batch = &thread->batch;
    if (!thread->in_chunk && !start_chunk(json, thread, place->chunk)) {
        return FAIL_MEMORY(cursor->error);
    }
    if (batch->batch.lines) {
        cursor_peek(cursor);
        batch->lines[batch->batch.count] = line_counter_at(&thread->lines, cursor->at);
    }
    return read_cells(json, thread, cursor) &&
           (++batch->batch.count < batch->capacity ||
            text_batch_hand_over(batch, json->reader->sink, place->thread, cursor->error));
}

static bool finish_chunk(void *data, const struct record_place *place, struct error *error)
{
    const struct json_body *json = data;
    struct json_row_thread *thread = &json->threads[place->thread];
    thread->in_chunk = false;
    return text_batch_hand_over(&thread->batch, json->reader->sink, place->thread, error);
}

static bool append_chunk(void *data, size_t thread, struct error *error)
{
    const struct row_sink *sink = ((const struct json_body *)data)->reader->sink;
    return sink->append(sink->data, thread, error);
}

static bool read_body(void *data, struct stream *stream, struct error *error)
{
    struct json_body *json = data;
    struct table_reader first_rows = *json->reader;
    struct record_reader records = {.layout = json->header->layout,
                                    .read = read_row,
                                    .finish = finish_chunk,
                                    .append = append_chunk};
    if (!json_records_read(json->context, stream, &records, json, NULL, error)) {
        return false;
    }
    first_rows.name_count = json->early_keys;
    for (size_t key = json->early_keys; key < json->reader->name_count; key++) {
        if (json->first_uses[key] != COLUMN_ABSENT && !json->late_seen[key - json->early_keys]) {
            error_set(error, ERROR_INPUT,
                      "no row has the key \"%.*s\": give one that name, or map one in \"columns\"",
                      TEXT_ARGS(json->reader->names[key]));
            return table_reader_list_names(&first_rows, error);
        }
    }
    return true;
}

static bool read_rows(const struct context *context, struct table_reader *reader,
                      struct error *error)
{
    struct arena *arena = context->arena;
    struct json_header *header = reader->layout;
    struct json_body json = {
        context,
        reader,
        header,
        ARENA_NEW(arena, struct json_row_thread, context_thread_count(context)),
        table_reader_first_uses(reader, arena),
        header->keys.count,
        ARENA_NEW(arena, atomic_bool, reader->name_count - header->keys.count)};
    bool ready = json.threads && json.first_uses && json.late_seen;
    for (size_t key = json.early_keys; ready && key < reader->name_count; key++) {
        ready = intern_add(&header->keys, reader->names[key]) != INTERN_NONE;
    }
    return ready ? source_read(context, reader->source, read_body, &json, error)
                 : FAIL_MEMORY(error);
}

static bool read_json(const struct context *context, struct source *source, void *data,
                      struct error *error)
{
    struct table_reader *reader = data;
    if (reader->sink) {
        return read_rows(context, reader, error);
    }
    struct json_header *header = reader->layout = ARENA_NEW(context->arena, struct json_header, 1);
    struct header_scan scan = {reader, header ? arena_scratch(context->arena) : NULL};
    if (!scan.scratch) {
        return FAIL_MEMORY(error);
    }
    bool is_list = text_starts_with(text_trim(source_probe(source)->head), "[");
    *header =
        (struct json_header){is_list ? LAYOUT_ARRAY : LAYOUT_LINES, {.arena = context->arena}};
    reader->decimal_hint = HINT_OWN_NUMBERS;
    bool read = source_peek(context, source, read_header, &scan, error);
    arena_destroy(scan.scratch);
    return read;
}

/* The second character tells JSON from a title such as "[draft] results". */
static bool starts_with_pair(struct text head, char first, const char *seconds)
{
    head = text_trim(head);
    if (head.size < 2 || head.data[0] != first) {
        return false;
    }
    struct text rest = text_trim((struct text){head.data + 1, head.size - 1});
    return rest.data[0] && strchr(seconds, rest.data[0]);
}

static bool recognise_lines(const struct source_probe *probe, bool stated)
{
    (void)stated;
    return starts_with_pair(probe->head, '{', "\"'}");
}

static bool recognise_list(const struct source_probe *probe, bool stated)
{
    (void)stated;
    return starts_with_pair(probe->head, '[', "{[]\"-0123456789");
}

/* JSON Lines: one object for each row. */
const struct format jsonl_format = {
    .name = "jsonl",
    .kind = DATA_TABLE,
    .recognises = recognise_lines,
    .read = read_json,
};

/* A JSON list of objects, one for each row. */
const struct format json_format = {
    .name = "json",
    .kind = DATA_TABLE,
    .recognises = recognise_list,
    .read = read_json,
};
