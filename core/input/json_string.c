/* The cursor's strings: their escapes and their UTF-8. */
#include "core/input/byte_masks.h"
#include "core/input/json_cursor.h"

enum {
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_MASK = 0xFC00,
    UNIT_ESCAPE_BYTES = 6
};

/* A bit for each quote, backslash, control character and byte that is not ASCII, which is negative,
 * in the next vector of bytes. */
static inline uint64_t mark_stops(const char *at)
{
    byte_vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return mask_of_vector((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

/* Moves past characters that stand for themselves. */
static inline const char *plain_end(const char *at)
{
    for (;;) {
        uint64_t stops;
        while ((stops = mark_stops(at)) == 0) {
            at += sizeof(byte_vector);
        }
        at += __builtin_ctzll(stops);
        size_t wide = 0;
        while ((unsigned char)at[wide] >= 0x80) {
            wide++;
        }
        if (wide == 0) {
            return at;
        }
        size_t valid = text_utf8_prefix((struct text){at, wide});
        at += valid;
        if (valid < wide) {
            return at;
        }
    }
}

/* Reads \uXXXX. */
static bool read_unit(const char *at, uint32_t *unit)
{
    if (at[0] != '\\' || at[1] != 'u') {
        return false;
    }
    *unit = 0;
    for (size_t i = 2; i < UNIT_ESCAPE_BYTES; i++) {
        uint32_t digit = (uint32_t)(at[i] - '0');
        uint32_t letter = (uint32_t)((at[i] | 0x20) - 'a');
        if (digit > 9 && letter > 5) {
            return false;
        }
        *unit = *unit << 4 | (digit <= 9 ? digit : letter + 10);
    }
    return true;
}

static char *write_utf8(char *out, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[trailing] | code >> 6 * trailing);
    while (trailing-- > 0) {
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3F));
    }
    return out;
}

/* Returns the byte after the escape, or NULL if it is not valid. */
static const char *read_escape(const char *at, uint32_t *code)
{
    static const unsigned char meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    *code = meanings[(unsigned char)at[1]];
    if (*code) {
        return at + 2;
    }
    if (!read_unit(at, code) || (*code & SURROGATE_MASK) == LOW_SURROGATE) {
        return NULL;
    }
    at += UNIT_ESCAPE_BYTES;
    if ((*code & SURROGATE_MASK) != HIGH_SURROGATE) {
        return at;
    }
    uint32_t low;
    if (!read_unit(at, &low) || (low & SURROGATE_MASK) != LOW_SURROGATE) {
        return NULL;
    }
    *code = 0x10000 + ((*code - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
    return at + UNIT_ESCAPE_BYTES;
}

static bool refuse_byte(struct json_cursor *cursor, const char *at)
{
    cursor->at = at;
    if (at == cursor->end) {
        return cursor_expected(cursor, "a closing quote");
    }
    if ((unsigned char)*at >= 0x80) {
        return cursor_fail_at(cursor, at, "the byte 0x%02X is not UTF-8; save the JSON as UTF-8",
                              (unsigned char)*at);
    }
    return cursor_fail_at(cursor, at, "%s inside a string; is a closing quote missing?",
                          *at == '\n' || *at == '\r' ? "a line ends" : "a control character");
}

/* `stop` is the end of the plain characters at `at`. */
static bool unescape(struct json_cursor *cursor, const char *at, const char *stop,
                     struct text *string)
{
    size_t text_size = (size_t)(cursor->end - cursor->begin);
    if (!ARRAY_RESERVE(cursor->arena, cursor->unescaped, cursor->unescaped_capacity, text_size)) {
        cursor->failed = true;
        return FAIL_MEMORY(cursor->error);
    }
    char *start = cursor->unescaped + (at - cursor->begin);
    char *out = start;
    for (;; stop = plain_end(at)) {
        out = mempcpy(out, at, (size_t)(stop - at));
        if (*stop == '"') {
            cursor->at = stop + 1;
            *string = text_between(start, out);
            return true;
        }
        if (*stop != '\\') {
            return refuse_byte(cursor, stop);
        }
        uint32_t code;
        at = read_escape(stop, &code);
        if (!at) {
            cursor->at = stop;
            return cursor_expected(cursor, "an escape such as \\\\, \\n or \\u00e9");
        }
        out = write_utf8(out, code);
    }
}

bool cursor_string(struct json_cursor *cursor, struct text *string)
{
    if (cursor_peek(cursor) != '"') {
        return cursor_expected(cursor, "a string");
    }
    const char *start = cursor->at + 1;
    const char *stop = plain_end(start);
    if (*stop != '"') {
        return unescape(cursor, start, stop, string);
    }
    cursor->at = stop + 1;
    *string = text_between(start, stop);
    return true;
}
