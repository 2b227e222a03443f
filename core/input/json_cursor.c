#include "core/input/json_cursor.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/number.h"
#include "core/input/byte_masks.h"
#include "core/input/short_decimals.h"

void cursor_start(struct json_cursor *cursor, struct text text, struct position origin,
                  struct error *error)
{
    cursor->at = cursor->begin = text.data;
    cursor->end = text.data + text.size;
    cursor->origin = origin;
    cursor->error = error;
    cursor->failed = cursor->just_entered = false;
}

/* Takes time in proportion to the distance from the text's start. */
static struct position cursor_position(const struct json_cursor *cursor, const char *where)
{
    struct text before = text_between(cursor->begin, where);
    const char *newline = memrchr(before.data, '\n', before.size);
    return (struct position){
        .line = cursor->origin.line + text_count_newlines(before),
        .column = newline ? (uint64_t)(where - newline) : cursor->origin.column + before.size,
    };
}

bool cursor_blame(struct json_cursor *cursor, const char *where)
{
    cursor->failed = true;
    if (cursor->origin.line == 0) {
        return FAIL_WITHIN(cursor->error, "character %td", where - cursor->begin + 1);
    }
    struct position position = cursor_position(cursor, where);
    return FAIL_WITHIN(cursor->error, "line %" PRIu64 ", column %" PRIu64, position.line,
                       position.column);
}

bool cursor_fail_at(struct json_cursor *cursor, const char *where, const char *format, ...)
{
    char message[sizeof cursor->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(cursor->error, ERROR_INPUT, "%s", message);
    return cursor_blame(cursor, where);
}

bool cursor_expected(struct json_cursor *cursor, const char *what)
{
    enum {
        EXCERPT_BYTES = 24
    };
    unsigned char next = (unsigned char)cursor_peek(cursor);
    const char *at = cursor->at;
    if (at == cursor->end) {
        return cursor_fail_at(cursor, at, "expected %s, but the JSON ends here; is it truncated?",
                              what);
    }
    int size = 0;
    while (size < EXCERPT_BYTES && at[size] >= ' ' && at[size] <= '~') {
        size++;
    }
    if (size == 0) {
        return cursor_fail_at(cursor, at, "expected %s, found the byte 0x%02X", what, next);
    }
    return cursor_fail_at(cursor, at, "expected %s, found `%.*s`", what, size, at);
}

enum cursor_type cursor_type(struct json_cursor *cursor)
{
    char next = cursor_peek(cursor);
    if (ascii_is_digit(next)) {
        return CURSOR_NUMBER;
    }
    switch (next) {
    case '{':
        return CURSOR_OBJECT;
    case '[':
        return CURSOR_ARRAY;
    case '"':
        return CURSOR_STRING;
    case '-':
    case 'N':
    case 'I':
        return CURSOR_NUMBER;
    case 't':
    case 'f':
        return CURSOR_BOOLEAN;
    case 'n':
        return CURSOR_NULL;
    default:
        return CURSOR_INVALID;
    }
}

/* Each of the *_end functions returns the byte after its token, or NULL if `at` starts none. */
static const char *word_end(const char *at, struct text word)
{
    return memcmp(at, word.data, word.size) == 0 ? at + word.size : NULL;
}

/* Which bytes from `start` on are not digits, as far as the bits reach. */
struct digit_map {
    const char *start;
    uint64_t others;
};

/* Takes the map's first bit, which must not lie before `at`. */
static inline const char *digits_end(struct digit_map *map, const char *at)
{
    const char *end = at;
    if (map->others) {
        end = map->start + __builtin_ctzll(map->others);
        map->others &= map->others - 1;
    } else {
        while (ascii_is_digit(*end)) {
            end++;
        }
    }
    return end > at ? end : NULL;
}

static const char *non_finite_end(const char *at)
{
    return *at == 'N' ? word_end(at, TEXT("NaN")) : word_end(at + (*at == '-'), TEXT("Infinity"));
}

static inline __attribute__((always_inline)) const char *mapped_number_end(struct digit_map map)
{
    bool negative = *map.start == '-';
    const char *first = map.start + negative;
    map.others &= ~(uint64_t)negative;
    const char *at = digits_end(&map, first);
    if (!at) {
        return non_finite_end(map.start);
    }
    if ((*first == '0') & (at - first > 1)) {
        return NULL;
    }
    if (*at == '.') {
        at = digits_end(&map, at + 1);
    }
    if (at && (*at | 0x20) == 'e') {
        map.others = 0;
        at = digits_end(&map, at + 1 + (at[1] == '+' || at[1] == '-'));
    }
    return at;
}

/* Half a block is enough for one number. */
static inline __attribute__((always_inline)) const char *number_end(const char *start)
{
    return mapped_number_end(
        (struct digit_map){start, (uint32_t)~mask_between(start, '0', '9', 0)});
}

/* From where a list's item may start, passes over plain decimals and their commas, a block at a
 * time, and stops after a comma. The polygons that make up most of a COCO file are such lists. */
static const char *decimals_end(const char *at)
{
    for (;;) {
        uint64_t digits = mask_between(at, '0', '9', 0);
        uint64_t points = mask_equal(at, '.');
        uint64_t commas = mask_equal(at, ',');
        uint64_t blanks = mask_equal(at, ' ') | mask_equal(at, '\n');
        uint64_t within_number = (digits | points) << 1;
        uint64_t after_fraction = (digits + (points << 1)) & ~digits;
        uint64_t leading_zeros = mask_equal(at, '0') & ~within_number;
        uint64_t stops = ~(digits | points | commas | blanks) |
                         ((points | commas) & ~(digits << 1)) | (blanks & within_number) |
                         (points & after_fraction) | (digits & leading_zeros << 1);
        commas &= (stops - 1) & ~stops;
        if (!commas) {
            return at;
        }
        at += MASK_BYTES - __builtin_clzll(commas);
    }
}

static bool move_to(struct json_cursor *cursor, const char *end, const char *what)
{
    if (!end) {
        return cursor_expected(cursor, what);
    }
    cursor->at = end;
    return true;
}

bool cursor_number_text(struct json_cursor *cursor, struct text *text)
{
    cursor_peek(cursor);
    const char *start = cursor->at;
    /* Most are ids, of which a short one ends within a word. */
    uint64_t word;
    memcpy(&word, start, sizeof word);
    word = le64toh(word) ^ EACH_BYTE('0');
    uint64_t others = ((word + EACH_BYTE(0x80 - 10)) | word) & EACH_BYTE(0x80);
    size_t digits = others ? (size_t)__builtin_ctzll(others) / 8 : 0;
    bool is_plain = digits > 0 && start[digits] == ',' && *start != '0';
    bool read = move_to(cursor, is_plain ? start + digits : number_end(start), "a number");
    *text = text_between(start, cursor->at);
    return read;
}

/* Converts a number of any form. Returns its end, or NULL if `start` starts none. */
static const char *convert_any(const char *start, double *number)
{
    const char *end = number_end(start);
    return end && number_scan(start, end, '.', number) ? end : NULL;
}

size_t cursor_number_items(struct json_cursor *cursor, double *numbers, size_t capacity)
{
    size_t count = 0;
    for (const char *at = cursor->at; count < capacity; at++) {
        at = cursor_blanks_end(at);
        size_t added = short_decimals_read(at, numbers + count, capacity - count, &cursor->at);
        if (added == 0) {
            const char *end = convert_any(at, &numbers[count]);
            if (!end || !isfinite(numbers[count])) {
                break;
            }
            cursor->at = end;
            added = 1;
        }
        count += added;
        at = cursor_blanks_end(cursor->at);
        if (*at != ',') {
            break;
        }
    }
    cursor->just_entered &= count == 0;
    return count;
}

bool cursor_number(struct json_cursor *cursor, double *number)
{
    cursor_peek(cursor);
    return short_decimals_read(cursor->at, number, 1, &cursor->at) ||
           move_to(cursor, convert_any(cursor->at, number), "a number");
}

bool cursor_boolean(struct json_cursor *cursor, bool *value)
{
    *value = cursor_peek(cursor) == 't';
    return move_to(cursor, word_end(cursor->at, *value ? TEXT("true") : TEXT("false")),
                   "true or false");
}

bool cursor_next_key(struct json_cursor *cursor, struct text *key)
{
    if (!cursor_next_before(cursor, '}', "',' or '}'")) {
        return false;
    }
    if (cursor_peek(cursor) != '"') {
        return cursor_expected(cursor, "a key in double quotes");
    }
    if (!cursor_string(cursor, key)) {
        return false;
    }
    return move_to(cursor, cursor_peek(cursor) == ':' ? cursor->at + 1 : NULL, "':'");
}

static bool skip_value(struct json_cursor *cursor, unsigned depth);

static bool skip_container(struct json_cursor *cursor, unsigned depth)
{
    if (depth == CURSOR_DEPTH_LIMIT) {
        cursor_fail_at(cursor, cursor->at, "the JSON is nested more than %d deep",
                       CURSOR_DEPTH_LIMIT);
        cursor->error->kind = ERROR_LIMIT;
        return false;
    }
    bool is_object = *cursor->at++ == '{';
    cursor->just_entered = true;
    struct text key;
    while (is_object ? cursor_next_key(cursor, &key) : cursor_next_item(cursor)) {
        if (!is_object && ascii_is_digit(cursor_peek(cursor))) {
            cursor->at = decimals_end(cursor->at);
        }
        if (!skip_value(cursor, depth + 1)) {
            return false;
        }
    }
    return !cursor->failed;
}

static inline bool skip_value(struct json_cursor *cursor, unsigned depth)
{
    struct text string;
    bool flag;
    switch (cursor_type(cursor)) {
    case CURSOR_NUMBER:
        return move_to(cursor, number_end(cursor->at), "a number");
    case CURSOR_OBJECT:
    case CURSOR_ARRAY:
        return skip_container(cursor, depth);
    case CURSOR_STRING:
        return cursor_string(cursor, &string);
    case CURSOR_BOOLEAN:
        return cursor_boolean(cursor, &flag);
    default:
        return move_to(cursor, word_end(cursor->at, TEXT("null")), "a JSON value");
    }
}

bool cursor_skip(struct json_cursor *cursor)
{
    return skip_value(cursor, 0);
}

bool cursor_raw(struct json_cursor *cursor, struct text *raw)
{
    cursor_peek(cursor);
    const char *start = cursor->at;
    bool skipped = cursor_skip(cursor);
    *raw = text_between(start, cursor->at);
    return skipped;
}

bool cursor_finish(struct json_cursor *cursor)
{
    cursor_peek(cursor);
    return cursor->at == cursor->end || cursor_expected(cursor, "the end of the JSON");
}
