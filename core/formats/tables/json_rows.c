/* Rows as JSON objects: one after another (JSON Lines), or in a list, as inline rows are. The
 * columns are the keys of the first rows; a row that lacks one has an empty cell there. */
#include "core/formats/tables/rows.h"
#include "core/input/json_fields.h"
#include "core/input/json_records.h"
#include "core/input/lines.h"

struct thread {
    struct text_batch batch;
    struct json_fields fields;
    bool in_chunk;
    struct line_counter lines;
};

struct json_rows {
    const struct context *context;
    struct rows *rows;
    enum json_layout layout;
    struct thread *threads;
    struct text *keys;  /* the distinct wanted columns, and after `key_count` the forgone ones */
    size_t *key_column; /* for each key, the wanted column that is filled */
    size_t key_count;
    size_t *filled_as; /* for each wanted column, the one that has its cells */
};

/* Stands for empty cells, from which eight bytes may be read as from any other. */
static const char nothing[8];

struct key_survey {
    struct rows *rows;
    struct intern keys;
};

static bool list_keys(void *data, struct json_cursor *cursor, const struct record_place *place)
{
    struct key_survey *survey = data;
    if (place->chunk->index > 0 && !survey->rows->wants_all_names) {
        survey->rows->names_incomplete = true;
        return cursor_fail_at(cursor, cursor->at, "the first rows are enough");
    }
    if (!cursor_enter(cursor, '{', "a row, as an object of named cells")) {
        return false;
    }
    for (struct text key; cursor_next_key(cursor, &key) && cursor_skip(cursor);) {
        if (survey->keys.count <= ROWS_COLUMN_LIMIT &&
            intern_add(&survey->keys, key) == INTERN_NONE) {
            return FAIL_MEMORY(cursor->error);
        }
    }
    return !cursor->failed;
}

static bool read_header(const struct json_rows *json, struct stream *stream, struct error *error)
{
    struct rows *rows = json->rows;
    struct context one_thread = *json->context;
    one_thread.executor = NULL;
    struct key_survey survey = {rows, {.arena = one_thread.arena}};
    struct record_reader reader = {
        .layout = json->layout,
        .read = list_keys,
    };
    bool read = json_records_read(&one_thread, stream, &reader, &survey, NULL, error);
    rows->names = survey.keys.texts;
    rows->name_count = survey.keys.count;
    rows->first_line = json->layout == LAYOUT_LINES;
    rows->point_hint = HINT_OWN_NUMBERS;
    return read || rows->names_incomplete;
}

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
        *cell = (struct text){nothing, 0};
        return cursor_skip(cursor);
    case CURSOR_ARRAY:
    case CURSOR_OBJECT:
        if (form != CELL_NESTED) {
            return cursor_fail_at(cursor, cursor->at,
                                  "\"%.*s\" holds a list or an object, but a row has one value "
                                  "there (pandas writes rows with orient=\"records\")",
                                  TEXT_ARGS(key));
        }
        return cursor_raw(cursor, cell);
    default:
        return cursor_raw(cursor, cell);
    }
}

static bool read_cells(const struct json_rows *json, struct thread *thread,
                       struct json_cursor *cursor)
{
    struct text_batch *batch = &thread->batch;
    struct text *row = batch->texts + batch->batch.count;
    for (size_t key = 0; key < json->key_count; key++) {
        row[json->key_column[key] * batch->capacity] = (struct text){NULL, 0};
    }
    if (!fields_enter(&thread->fields, cursor)) {
        return false;
    }
    for (size_t key; fields_next(&thread->fields, cursor, &key);) {
        if (key == FIELD_UNKNOWN) {
            if (!cursor_skip(cursor)) {
                return false;
            }
            continue;
        }
        if (key >= json->key_count) {
            return cursor_fail_at(cursor, cursor->at,
                                  "this row has the key \"%.*s\", but the first rows lack it",
                                  TEXT_ARGS(json->keys[key]));
        }
        size_t column = json->key_column[key];
        struct text *cell = &row[column * batch->capacity];
        if (cell->data) {
            return cursor_fail_at(cursor, cursor->at, "the key \"%.*s\" appears twice in one row",
                                  TEXT_ARGS(json->keys[key]));
        }
        batch->columns[column].has_strings |= cursor_peek(cursor) == '"';
        if (!read_cell(cursor, json->keys[key], json->rows->sink->columns[column].form, cell)) {
            return false;
        }
    }
    for (size_t key = 0; key < json->key_count; key++) {
        struct text *cell = &row[json->key_column[key] * batch->capacity];
        cell->data = cell->data ? cell->data : nothing;
    }
    return !cursor->failed;
}

static bool start_chunk(const struct json_rows *json, struct thread *thread,
                        const struct chunk *chunk)
{
    if (!thread->batch.capacity) {
        if (!rows_start_batch(json->rows, json->context->arena, &thread->batch)) {
            return false;
        }
        for (size_t column = 0; column < json->rows->sink->column_count; column++) {
            thread->batch.columns[column] = thread->batch.columns[json->filled_as[column]];
        }
        thread->fields = (struct json_fields){.names = json->keys,
                                              .count = json->key_count + json->rows->forgone.count};
    }
    thread->batch.batch.first_slot = rows_first_slot(chunk);
    thread->batch.batch.count = 0;
    thread->lines = line_counter_of(text_between(chunk->begin, chunk->end), chunk->position.line);
    thread->in_chunk = true;
    return true;
}

static bool read_row(void *data, struct json_cursor *cursor, const struct record_place *place)
{
    const struct json_rows *json = data;
    struct thread *thread = &json->threads[place->thread];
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
            rows_hand_over(json->rows, batch, place->thread, cursor->error));
}

static bool finish_chunk(void *data, const struct record_place *place, struct error *error)
{
    const struct json_rows *json = data;
    struct thread *thread = &json->threads[place->thread];
    thread->in_chunk = false;
    return rows_hand_over(json->rows, &thread->batch, place->thread, error);
}

static bool admit_chunk(void *data, struct chunk *chunk, struct error *error)
{
    const struct json_rows *json = data;
    size_t braces = 0;
    for (const char *at = chunk->begin; (at = memchr(at, '{', (size_t)(chunk->end - at))); at++) {
        braces++;
    }
    return rows_admit(json->context, json->rows, chunk, braces, error);
}

static bool choose_keys(struct json_rows *json)
{
    struct arena *arena = json->context->arena;
    const struct row_sink *sink = json->rows->sink;
    const struct intern *forgone = &json->rows->forgone;
    json->keys = ARENA_NEW(arena, struct text, sink->column_count + forgone->count);
    json->key_column = ARENA_NEW(arena, size_t, sink->column_count);
    json->filled_as = rows_first_uses(json->rows, arena);
    if (!json->keys || !json->key_column || !json->filled_as) {
        return false;
    }
    for (size_t column = 0; column < sink->column_count; column++) {
        if (json->filled_as[column] == column) {
            json->keys[json->key_count] = json->rows->names[sink->columns[column].index];
            json->key_column[json->key_count++] = column;
        }
    }
    for (size_t i = 0; i < forgone->count; i++) {
        json->keys[json->key_count + i] = forgone->texts[i];
    }
    return true;
}

static bool read_stream(void *data, struct stream *stream, struct error *error)
{
    struct json_rows *json = data;
    if (!json->rows->sink) {
        return read_header(json, stream, error);
    }
    json->threads =
        ARENA_NEW(json->context->arena, struct thread, context_thread_count(json->context));
    if (!json->threads || !choose_keys(json)) {
        return FAIL_MEMORY(error);
    }
    struct record_reader reader = {
        .layout = json->layout, .admit = admit_chunk, .read = read_row, .finish = finish_chunk};
    return json_records_read(json->context, stream, &reader, json, NULL, error);
}

static bool read_json(const struct context *context, struct source *source, void *reading,
                      struct error *error)
{
    bool is_list = text_starts_with(text_trim(source_probe(source)->head), "[");
    struct json_rows json = {
        .context = context, .rows = reading, .layout = is_list ? LAYOUT_ARRAY : LAYOUT_LINES};
    return rows_stream(context, json.rows, read_stream, &json, error);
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
