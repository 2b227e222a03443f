#include "core/formats/tables/rows.h"

#include <sys/param.h>

enum {
    BATCH_CELLS = 4096,
    BATCH_STEP = 16 /* rows, so that numbers fill whole vectors */
};

static const char *check_delimiter(const json_t *value)
{
    const char *text = json_string_value(value);
    bool one = json_string_length(value) == 1 && !strchr("\"\r\n", text[0]);
    return one || strcmp(text, "tab") == 0 ? NULL : "one character, such as \";\", or \"tab\"";
}

const struct option delimiter_option = {
    .name = "delimiter",
    .type = OPTION_STRING,
    .help = "The character between the fields of delimited text, or \"tab\". By default a comma, "
            "semicolon, tab or bar, as the header shows.",
    .check = check_delimiter,
};

const struct option encoding_option = {
    .name = "encoding",
    .type = OPTION_STRING,
    .help = "The encoding of delimited text that is not UTF-8, such as windows-1252 or UTF-16.",
};

const struct option decimal_option = {
    .name = "decimal",
    .type = OPTION_CHOICE,
    .help = "The decimal mark. Needed only where no cell shows whether 1,234 is above a thousand.",
    .choices = STRINGS(".", ","),
};

static const char *check_columns(const json_t *value)
{
    static const char *const expected = "an object that gives each role a column's name";
    const char *role;
    const json_t *name;
    json_object_foreach ((json_t *)value, role, name) {
        if (!json_string_length(name)) {
            return expected;
        }
    }
    return json_is_object(value) ? NULL : expected;
}

const struct option columns_option = {
    .name = "columns",
    .type = OPTION_JSON,
    .help = "The column that plays each role, where it does not have the role's name.",
    .schema = "{\"type\": \"object\", \"additionalProperties\": {\"type\": \"string\"}}",
    .check = check_columns,
};

const char *rows_mapped_name(const struct config *options, const char *role)
{
    return json_string_value(json_object_get(config_get(options, &columns_option)->json, role));
}

static bool refuse_collection(const struct source *source, struct error *error)
{
    const struct source_probe *probe = source_probe(source);
    for (size_t i = 0; i < probe->path_count; i++) {
        if (text_is(probe->paths[i], "xl/workbook.xml") ||
            text_is(probe->paths[i], "content.xml")) {
            return FAIL(error, "%s: this is a spreadsheet workbook; save the sheet as CSV",
                        source_name(source));
        }
    }
    return FAIL(error, "%s: a table is one file, but this folder or archive holds %zu",
                source_name(source), probe->path_count);
}

bool rows_open(const struct context *context, struct rows *rows, struct error *error)
{
    rows->format = format_recognise(DATA_TABLE, rows->source, rows->options);
    if (!rows->format) {
        return refuse_collection(rows->source, error);
    }
    rows->names_incomplete = false;
    if (!rows->format->read(context, rows->source, rows, error)) {
        return false;
    }
    return rows->name_count <= ROWS_COLUMN_LIMIT ||
           FAIL_AS(error, ERROR_LIMIT, "%s: the table has more than %d columns",
                   source_name(rows->source), ROWS_COLUMN_LIMIT);
}

bool rows_read(const struct context *context, struct rows *rows, const struct row_sink *sink,
               void *data, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    rows->sink = sink;
    rows->sink_data = data;
    rows->slot_count = 0;
    bool read = rows->format->read(&scratch, rows->source, rows, error);
    rows->sink = NULL;
    arena_destroy(scratch.arena);
    return read;
}

bool rows_find_column(const struct rows *rows, struct text name, size_t *index, struct error *error)
{
    *index = COLUMN_ABSENT;
    for (int exact = 1; name.size && exact >= 0 && *index == COLUMN_ABSENT; exact--) {
        for (size_t i = 0; i < rows->name_count; i++) {
            struct text own = rows->names[i];
            if (exact ? !text_equal(own, name)
                      : !text_equal_any_case(text_trim(own), text_trim(name))) {
                continue;
            }
            if (*index != COLUMN_ABSENT) {
                return FAIL(error,
                            "%s: columns %zu (\"%.*s\") and %zu (\"%.*s\") both have the name "
                            "\"%.*s\"; rename or remove the duplicate",
                            source_name(rows->source), *index + 1, TEXT_ARGS(rows->names[*index]),
                            i + 1, TEXT_ARGS(own), TEXT_ARGS(name));
            }
            *index = i;
        }
    }
    return true;
}

struct header_visit {
    struct rows *rows;
    stream_reader read;
    void *data;
    bool done;
};

/* Fails on purpose: a source hashes all that a successful reader leaves. */
static bool visit_header(void *data, struct stream *stream, struct error *error)
{
    struct header_visit *visit = data;
    visit->done = visit->read(visit->data, stream, error);
    visit->rows->text_bytes = stream_size_hint(stream);
    return visit->done && FAIL(error, "only the header is wanted");
}

bool rows_stream(const struct context *context, struct rows *rows, stream_reader read, void *data,
                 struct error *error)
{
    if (rows->sink) {
        return source_read(context, rows->source, read, data, error);
    }
    struct header_visit visit = {rows, read, data, false};
    source_read(context, rows->source, visit_header, &visit, error);
    return visit.done;
}

bool rows_reserve(struct rows *rows, size_t count, size_t *first_slot, struct error *error)
{
    *first_slot = rows->slot_count;
    rows->slot_count += count;
    return !rows->sink->reserve || rows->sink->reserve(rows->sink_data, rows->slot_count, error);
}

bool rows_admit(const struct context *context, struct rows *rows, struct chunk *chunk, size_t count,
                struct error *error)
{
    chunk->slot = ARENA_NEW(context->arena, size_t, 1);
    return chunk->slot ? rows_reserve(rows, count, chunk->slot, error) : FAIL_MEMORY(error);
}

bool rows_start_batch(const struct rows *rows, struct arena *arena, struct text_batch *batch)
{
    size_t width = rows->sink->column_count;
    size_t capacity = (BATCH_CELLS / (width + 1) / BATCH_STEP + 1) * BATCH_STEP;
    capacity = MIN(capacity, ROWS_BATCH_LIMIT);
    *batch = (struct text_batch){
        .capacity = capacity,
        .lines = ARENA_NEW(arena, uint64_t, capacity),
        .texts = ARENA_NEW(arena, struct text, capacity * width),
        .columns = ARENA_NEW(arena, struct cells, width),
    };
    if (!batch->lines || !batch->texts || !batch->columns) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        batch->columns[column].texts = batch->texts + column * capacity;
    }
    batch->batch.columns = batch->columns;
    batch->batch.lines = rows->first_line ? batch->lines : NULL;
    return true;
}

bool rows_hand_over(const struct rows *rows, struct text_batch *batch, size_t thread,
                    struct error *error)
{
    bool taken =
        !batch->batch.count || rows->sink->take(rows->sink_data, &batch->batch, thread, error);
    batch->batch.first_slot += batch->batch.count;
    batch->batch.count = 0;
    return taken;
}

size_t *rows_first_uses(const struct rows *rows, struct arena *arena)
{
    const struct row_sink *sink = rows->sink;
    size_t *by_index = ARENA_NEW(arena, size_t, rows->name_count);
    size_t *uses = ARENA_NEW(arena, size_t, sink->column_count);
    if (!by_index || !uses) {
        return NULL;
    }
    for (size_t column = sink->column_count; column-- > 0;) {
        by_index[sink->columns[column].index] = column;
    }
    for (size_t column = 0; column < sink->column_count; column++) {
        uses[column] = by_index[sink->columns[column].index];
    }
    return uses;
}
