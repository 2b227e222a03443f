#include "tests/lib/json_verdict.h"

#include "core/base/json.h"
#include "core/input/json_cursor.h"

static json_t *read_value(struct json_cursor *cursor);

static json_t *read_container(struct json_cursor *cursor, bool is_object)
{
    json_t *value = is_object ? json_object() : json_array();
    struct text key;
    if (is_object && cursor_enter_object(cursor)) {
        while (!cursor->failed && cursor_next_key(cursor, &key)) {
            json_object_setn_new(value, key.data, key.size, read_value(cursor));
        }
    } else if (cursor_enter_array(cursor)) {
        while (!cursor->failed && cursor_next_item(cursor)) {
            json_array_append_new(value, read_value(cursor));
        }
    }
    return value;
}

static json_t *read_value(struct json_cursor *cursor)
{
    struct text string;
    double number;
    bool flag;
    switch (cursor_type(cursor)) {
    case CURSOR_OBJECT:
    case CURSOR_ARRAY:
        return read_container(cursor, cursor_type(cursor) == CURSOR_OBJECT);
    case CURSOR_STRING:
        return cursor_string(cursor, &string) ? json_stringn(string.data, string.size) : NULL;
    case CURSOR_NUMBER:
        return cursor_number(cursor, &number) ? json_real(number) : NULL;
    case CURSOR_BOOLEAN:
        return cursor_boolean(cursor, &flag) ? json_boolean(flag) : NULL;
    default:
        return cursor_skip(cursor) ? json_null() : NULL;
    }
}

/* The cursor takes numbers that are not finite and NULs in keys, and jansson nests deeper. */
static bool may_differ(struct text text, const json_error_t *refusal, const struct error *error)
{
    return error->kind == ERROR_LIMIT || json_error_code(refusal) == json_error_numeric_overflow ||
           json_error_code(refusal) == json_error_null_byte_in_key ||
           memmem(text.data, text.size, "NaN", 3) || memmem(text.data, text.size, "Infinity", 8);
}

static bool agrees(struct json_cursor *cursor, struct text text)
{
    json_error_t refusal = {0};
    size_t flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL;
    /* jansson overlooks a zero byte after a number. */
    json_t *expected =
        memchr(text.data, 0, text.size) ? NULL : json_loadb(text.data, text.size, flags, &refusal);
    struct error error = {.kind = ERROR_INPUT};
    cursor_start(cursor, text, (struct position){1, 1}, &error);
    bool skipped = cursor_skip(cursor) && cursor_finish(cursor);
    bool same = may_differ(text, &refusal, &error);
    if (!same) {
        cursor_start(cursor, text, (struct position){1, 1}, &error);
        json_t *value = read_value(cursor);
        bool read = !cursor->failed && cursor_finish(cursor);
        same = read == skipped && (expected ? read && json_equal(value, expected) : !read);
        json_decref(value);
    }
    json_decref(expected);
    return same;
}

bool cursor_agrees_with_jansson(struct text text)
{
    struct json_cursor cursor = {.arena = arena_create(SIZE_MAX, NULL)};
    char *padded = cursor.arena ? ARENA_NEW(cursor.arena, char, text.size + STREAM_PADDING) : NULL;
    if (padded && text.size > 0) {
        memcpy(padded, text.data, text.size);
    }
    bool same = padded && agrees(&cursor, (struct text){padded, text.size});
    arena_destroy(cursor.arena);
    return same;
}
