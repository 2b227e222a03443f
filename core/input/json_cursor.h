/* Reads JSON (RFC 8259) value by value, building nothing. Beyond the RFC, the NaN, Infinity and
 * -Infinity that Python writes are numbers, so that a reader can refuse them by the field's name.
 *
 *     if (!cursor_enter_object(cursor)) ...
 *     while (cursor_next_key(cursor, &key)) { read or skip exactly one value }
 *     return !cursor->failed;
 *
 * A call that fails sets `failed` and the error, which starts with "line L, column C". */
#pragma once

#include <stdint.h>

#include "core/input/stream.h"

enum {
    CURSOR_DEPTH_LIMIT = 256 /* of a value that is skipped */
};

/* Start with `{.arena = arena}`, then cursor_start() on one text after another. */
struct json_cursor {
    const char *at;
    const char *begin;
    const char *end;
    struct position origin; /* of `begin`; with line 0, errors give only the character's number */
    struct error *error;
    bool failed;
    bool just_entered;

    struct arena *arena;
    char *unescaped; /* a string with escapes is decoded to its own offset in here */
    size_t unescaped_capacity;
};

/* A zero byte must follow the text, and STREAM_PADDING bytes must be readable from there. */
void cursor_start(struct json_cursor *cursor, struct text text, struct position origin,
                  struct error *error);

enum cursor_type {
    CURSOR_OBJECT,
    CURSOR_ARRAY,
    CURSOR_STRING,
    CURSOR_NUMBER,
    CURSOR_BOOLEAN,
    CURSOR_NULL,
    CURSOR_INVALID /* reading it gives the error */
};

static inline const char *cursor_blanks_end(const char *at)
{
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    return at;
}

/* Moves past blanks and returns the next byte, which is 0 at the end. */
static inline char cursor_peek(struct json_cursor *cursor)
{
    cursor->at = cursor_blanks_end(cursor->at);
    return *cursor->at;
}

/* Moves past blanks and judges the next value by its first byte. */
enum cursor_type cursor_type(struct json_cursor *cursor);

/* Each fails, and returns false. `where` is a byte of the text. */
bool cursor_fail_at(struct json_cursor *cursor, const char *where, const char *format, ...)
    PRINTF_LIKE(3);
/* Prefixes an error that is already set with its line and column. */
bool cursor_blame(struct json_cursor *cursor, const char *where);
/* "expected WHAT, found ..." at the next value. */
bool cursor_expected(struct json_cursor *cursor, const char *what);

static inline bool cursor_enter(struct json_cursor *cursor, char bracket, const char *what)
{
    if (cursor_peek(cursor) != bracket) {
        return cursor_expected(cursor, what);
    }
    cursor->at++;
    cursor->just_entered = true;
    return true;
}

static inline bool cursor_enter_object(struct json_cursor *cursor)
{
    return cursor_enter(cursor, '{', "an object");
}

static inline bool cursor_enter_array(struct json_cursor *cursor)
{
    return cursor_enter(cursor, '[', "a list");
}

static inline bool cursor_next_before(struct json_cursor *cursor, char bracket, const char *what)
{
    char next = cursor_peek(cursor);
    bool first = cursor->just_entered;
    cursor->just_entered = false;
    if (next == bracket) {
        cursor->at++;
        return false;
    }
    if (first) {
        return true;
    }
    if (next != ',') {
        return cursor_expected(cursor, what);
    }
    cursor->at++;
    return true;
}

/* Both are true while a value follows, and false after the closing bracket or a failure. */
static inline bool cursor_next_item(struct json_cursor *cursor)
{
    return cursor_next_before(cursor, ']', "',' or ']'");
}
bool cursor_next_key(struct json_cursor *cursor, struct text *key);

/* Valid UTF-8, which may hold NULs. Like keys, it lasts until the next cursor_start(). */
bool cursor_string(struct json_cursor *cursor, struct text *string);

/* May give NaN or an infinity: callers check isfinite(). */
bool cursor_number(struct json_cursor *cursor, double *number);

/* The number as it is written, for ids that must not pass through a double. */
bool cursor_number_text(struct json_cursor *cursor, struct text *text);

/* Reads up to `capacity` finite numbers from where a list's item may start, and returns how many.
 * It never fails: cursor_next_item() goes on from there. */
size_t cursor_number_items(struct json_cursor *cursor, double *numbers, size_t capacity);

bool cursor_boolean(struct json_cursor *cursor, bool *value);

/* Checks a value of any type and moves past it. */
bool cursor_skip(struct json_cursor *cursor);

/* The same, and gives the value as it is written. */
bool cursor_raw(struct json_cursor *cursor, struct text *raw);

/* Fails unless only blanks are left. */
bool cursor_finish(struct json_cursor *cursor);
