#include "core/job/request/large_request.h"

#include "core/input/json_cursor.h"

/* What a value is within a request, as far as is needed to find the refs. */
enum request_level {
    LEVEL_JOB,     /* a job or a policy */
    LEVEL_ENTRIES, /* "datasets" or "variants" */
    LEVEL_HOLDER,  /* an object whose members may be refs */
    LEVEL_REF,
    LEVEL_OTHER
};

struct request_parser {
    struct json_cursor cursor;
    size_t value_count;
    unsigned depth;
};

static enum request_level level_of_member(enum request_level level, struct text key)
{
    if (level == LEVEL_JOB && text_is(key, "job")) {
        return LEVEL_JOB;
    }
    if (level == LEVEL_JOB && (text_is(key, "datasets") || text_is(key, "variants"))) {
        return LEVEL_ENTRIES;
    }
    if (level == LEVEL_ENTRIES || (level == LEVEL_JOB && text_is(key, "dataset"))) {
        return LEVEL_HOLDER;
    }
    const bool is_option = text_is(key, "columns") || text_is(key, "label_map");
    return level == LEVEL_HOLDER && !is_option ? LEVEL_REF : LEVEL_OTHER;
}

/* Takes the value's reference, and fails the cursor if there is none. */
static json_t *checked(struct json_cursor *cursor, json_t *value)
{
    if (!value && !cursor->failed) {
        cursor->failed = true;
        (void)FAIL_MEMORY(cursor->error);
    }
    if (cursor->failed) {
        json_decref(value);
        return NULL;
    }
    return value;
}

/* Blanks are dropped so that the spacing of a request does not change its idempotency digest. */
static json_t *read_as_text(struct json_cursor *cursor)
{
    struct text raw;
    char *compact = cursor_raw(cursor, &raw) ? arena_alloc(cursor->arena, raw.size, 1) : NULL;
    if (!compact) {
        return checked(cursor, NULL);
    }
    size_t size = 0;
    bool in_string = false;
    for (size_t i = 0; i < raw.size; i++) {
        const char byte = raw.data[i];
        compact[size] = byte;
        size += in_string || !ascii_is_blank(byte);
        in_string ^= byte == '"';
        if (byte == '\\') {
            compact[size++] = raw.data[++i];
        }
    }
    json_t *text = json_stringn_nocheck(compact, size);
    arena_release(cursor->arena, compact, raw.size);
    return checked(cursor, text);
}

static bool check_no_nul(struct json_cursor *cursor, struct text string)
{
    return string.size == 0 || !memchr(string.data, '\0', string.size) ||
           cursor_fail_at(cursor, cursor->at, "\\u0000 is not allowed");
}

static json_t *read_scalar(struct json_cursor *cursor)
{
    struct text text;
    if (cursor_type(cursor) == CURSOR_STRING) {
        const bool is_read = cursor_string(cursor, &text) && check_no_nul(cursor, text);
        return checked(cursor, is_read ? json_stringn_nocheck(text.data, text.size) : NULL);
    }
    if (!cursor_raw(cursor, &text)) {
        return NULL;
    }
    json_error_t cause;
    json_t *value = json_loadb(text.data, text.size, JSON_DECODE_ANY, &cause);
    if (!value) {
        cursor_fail_at(cursor, text.data, "%s", cause.text);
    }
    return value;
}

/* An empty list stays as it is, since "rows": [] has a meaning that the text "[]" does not. */
static bool is_inline_data(struct json_cursor *cursor, struct text key)
{
    if (text_is(key, "rows")) {
        return cursor_peek(cursor) == '[' && *cursor_blanks_end(cursor->at + 1) != ']';
    }
    return text_is(key, "json");
}

static json_t *read_value(struct request_parser *parser, enum request_level level);

static json_t *read_object(struct request_parser *parser, enum request_level level)
{
    struct json_cursor *cursor = &parser->cursor;
    json_t *object = checked(cursor, json_object());
    struct text key;
    cursor_enter_object(cursor);
    while (object && cursor_next_key(cursor, &key) && check_no_nul(cursor, key)) {
        const bool is_data = level == LEVEL_REF && is_inline_data(cursor, key);
        key = is_data ? TEXT("text") : key;
        if (json_object_getn(object, key.data, key.size)) {
            cursor_fail_at(cursor, cursor->at, "duplicate object key \"%.*s\"", TEXT_ARGS(key));
            break;
        }
        json_put_text_key(&object, key,
                          is_data ? read_as_text(cursor)
                                  : read_value(parser, level_of_member(level, key)));
    }
    return checked(cursor, object);
}

static json_t *read_array(struct request_parser *parser)
{
    struct json_cursor *cursor = &parser->cursor;
    json_t *array = checked(cursor, json_array());
    cursor_enter_array(cursor);
    while (array && cursor_next_item(cursor)) {
        json_push(&array, read_value(parser, LEVEL_OTHER));
    }
    return checked(cursor, array);
}

static json_t *read_value(struct request_parser *parser, enum request_level level)
{
    struct json_cursor *cursor = &parser->cursor;
    if (++parser->value_count > REQUEST_VALUE_LIMIT || parser->depth == CURSOR_DEPTH_LIMIT) {
        cursor_fail_at(cursor, cursor->at,
                       "outside its inline rows, a request may have %d JSON values, nested %d deep",
                       REQUEST_VALUE_LIMIT, CURSOR_DEPTH_LIMIT);
        cursor->error->kind = ERROR_LIMIT;
        return NULL;
    }
    const enum cursor_type type = cursor_type(cursor);
    parser->depth++;
    json_t *value = type == CURSOR_OBJECT  ? read_object(parser, level)
                    : type == CURSOR_ARRAY ? read_array(parser)
                                           : read_scalar(cursor);
    parser->depth--;
    return value;
}

json_t *large_request_parse(struct arena *arena, struct text text, struct error *error)
{
    struct request_parser parser = {.cursor = {.arena = arena_scratch(arena)}};
    if (!parser.cursor.arena) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    cursor_start(&parser.cursor, text, (struct position){1, 1}, error);
    json_t *request = read_value(&parser, LEVEL_JOB);
    if (request) {
        cursor_finish(&parser.cursor);
        request = checked(&parser.cursor, request);
    }
    request = checked(&parser.cursor, json_owned_by(arena, request));
    arena_destroy(parser.cursor.arena);
    return request;
}
