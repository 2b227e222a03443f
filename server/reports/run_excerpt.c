#include "server/reports/run_excerpt.h"

enum {
    EXCERPT_ROWS = 2000, /* variants and slices, over all results */
    EXCERPT_PARTS = 5000 /* parts that did not pass, over all checks */
};

struct excerpt_reader {
    struct json_cursor cursor;
    size_t rows;
    size_t parts;
};

/* Each read_ function gives a new reference, or NULL when memory is short. */
static json_t *read_whole(struct excerpt_reader *reader)
{
    struct text raw;
    return cursor_raw(&reader->cursor, &raw) ? json_loadb(raw.data, raw.size, JSON_DECODE_ANY, NULL)
                                             : NULL;
}

static bool is_left_out(struct text key)
{
    static const char *const keys[] = {"request", "details", "inputs",   "classes",   "groups",
                                       "slices",  "config",  "protocol", "robustness"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_is(key, keys[i])) {
            return true;
        }
    }
    return false;
}

static void read_member(struct excerpt_reader *reader, json_t **object, struct text key)
{
    if (is_left_out(key)) {
        cursor_skip(&reader->cursor);
    } else {
        json_put_text_key(object, key, read_whole(reader));
    }
}

static json_t *read_row(struct excerpt_reader *reader)
{
    json_t *row = cursor_enter_object(&reader->cursor) ? json_object() : NULL;
    for (struct text key; row && cursor_next_key(&reader->cursor, &key);) {
        read_member(reader, &row, key);
    }
    return row;
}

/* A result's variants or slices. */
static json_t *read_rows(struct excerpt_reader *reader, size_t *omitted)
{
    json_t *rows = cursor_enter_object(&reader->cursor) ? json_object() : NULL;
    for (struct text name; rows && cursor_next_key(&reader->cursor, &name);) {
        if (reader->rows++ < EXCERPT_ROWS) {
            json_put_text_key(&rows, name, read_row(reader));
        } else {
            *omitted += cursor_skip(&reader->cursor);
        }
    }
    return rows;
}

static json_t *read_result(struct excerpt_reader *reader)
{
    size_t omitted = 0;
    json_t *result = cursor_enter_object(&reader->cursor) ? json_object() : NULL;
    for (struct text key; result && cursor_next_key(&reader->cursor, &key);) {
        if (text_is(key, "variants") || text_is(key, "slices")) {
            json_put_text_key(&result, key, read_rows(reader, &omitted));
        } else {
            read_member(reader, &result, key);
        }
    }
    json_put(&result, "omitted", json_integer((json_int_t)omitted));
    return result;
}

static json_t *read_results(struct excerpt_reader *reader)
{
    json_t *results = cursor_enter_object(&reader->cursor) ? json_object() : NULL;
    for (struct text key; results && cursor_next_key(&reader->cursor, &key);) {
        json_put_text_key(&results, key, read_result(reader));
    }
    return results;
}

/* Moves past one part of a check. */
static bool part_passed(struct json_cursor *cursor)
{
    struct text verdict = {0};
    cursor_enter_object(cursor);
    for (struct text key; !cursor->failed && cursor_next_key(cursor, &key);) {
        if (text_is(key, "verdict")) {
            cursor_string(cursor, &verdict);
        } else {
            cursor_skip(cursor);
        }
    }
    return text_is(verdict, "pass");
}

static json_t *read_parts(struct excerpt_reader *reader, size_t *omitted)
{
    struct json_cursor *cursor = &reader->cursor;
    json_t *parts = cursor_enter_array(cursor) ? json_array() : NULL;
    while (parts && !cursor->failed && cursor_next_item(cursor)) {
        const char *start = cursor->at;
        if (part_passed(cursor)) {
            continue;
        }
        if (reader->parts++ < EXCERPT_PARTS) {
            json_push(&parts, json_loadb(start, (size_t)(cursor->at - start), 0, NULL));
        } else {
            ++*omitted;
        }
    }
    return parts;
}

static json_t *read_check(struct excerpt_reader *reader)
{
    size_t omitted = 0;
    json_t *check = cursor_enter_object(&reader->cursor) ? json_object() : NULL;
    for (struct text key; check && cursor_next_key(&reader->cursor, &key);) {
        json_put_text_key(
            &check, key, text_is(key, "parts") ? read_parts(reader, &omitted) : read_whole(reader));
    }
    json_put(&check, "omitted", json_integer((json_int_t)omitted));
    return check;
}

static json_t *read_checks(struct excerpt_reader *reader)
{
    json_t *checks = cursor_enter_array(&reader->cursor) ? json_array() : NULL;
    while (checks && cursor_next_item(&reader->cursor)) {
        json_push(&checks, read_check(reader));
    }
    return checks;
}

static json_t *read_run(struct excerpt_reader *reader)
{
    json_t *run = cursor_enter_object(&reader->cursor) ? json_object() : NULL;
    for (struct text key; run && cursor_next_key(&reader->cursor, &key);) {
        if (text_is(key, "results")) {
            json_put_text_key(&run, key, read_results(reader));
        } else if (text_is(key, "checks")) {
            json_put_text_key(&run, key, read_checks(reader));
        } else {
            read_member(reader, &run, key);
        }
    }
    return run;
}

bool run_cursor_start(struct json_cursor *cursor, struct buffer *json, struct error *error)
{
    static const char padding[STREAM_PADDING];
    buffer_append(json, (struct text){padding, sizeof padding});
    if (json->failed) {
        return false;
    }
    json->size -= sizeof padding;
    *cursor = (struct json_cursor){.arena = json->arena};
    cursor_start(cursor, buffer_text(json), (struct position){0}, error);
    return true;
}

json_t *run_excerpt(struct arena *arena, struct buffer *json)
{
    struct error error;
    struct excerpt_reader reader = {0};
    if (!run_cursor_start(&reader.cursor, json, &error)) {
        return NULL;
    }
    json_t *run = json_owned_by(arena, read_run(&reader));
    return reader.cursor.failed ? NULL : run;
}
