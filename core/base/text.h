/* Borrowed slices of bytes. They are not NUL-terminated unless text_copy() made them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "core/base/arena.h"

struct text {
    const char *data;
    size_t size;
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TEXT(literal) ((struct text){(literal), sizeof(literal) - 1})

/* Arguments for "%.*s", cut so that a huge cell cannot crowd out the rest of a message. */
#define TEXT_ARGS(text) (int)((text).size < 160 ? (text).size : 160), (text).data

/* Unlike <ctype.h>, these take any char and know no locale. */
static inline bool ascii_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool ascii_is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static inline int ascii_lower(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_between(const char *begin, const char *end)
{
    return (struct text){begin, (size_t)(end - begin)};
}

/* Compares the first and the last `size` bytes of two texts of one size. */
static inline bool text_ends_equal(struct text a, struct text b, size_t size)
{
    return memcmp(a.data, b.data, size) == 0 &&
           memcmp(a.data + a.size - size, b.data + a.size - size, size) == 0;
}

/* Most names and dates are short, and a comparison of a constant size needs no call. */
static inline bool text_equal(struct text a, struct text b)
{
    return a.size == b.size &&
           (a.size >= 8 && a.size <= 16 ? text_ends_equal(a, b, 8)
            : a.size >= 4 && a.size < 8 ? text_ends_equal(a, b, 4)
                                        : a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

/* `strings` ends with NULL, or is NULL. */
static inline bool text_is_among(struct text text, const char *const *strings)
{
    while (strings && *strings && !text_is(text, *strings)) {
        strings++;
    }
    return strings && *strings;
}

/* The *_any_case functions fold ASCII letters only. */
bool text_equal_any_case(struct text a, struct text b);
bool text_starts_with(struct text text, const char *prefix);
bool text_ends_with_any_case(struct text text, const char *suffix);

/* Bytewise order, as strcmp gives. */
int text_compare(struct text a, struct text b);

/* The same for qsort() and bsearch(), over texts or structs that start with one. */
int text_compare_items(const void *a, const void *b);

/* Without leading and trailing spaces, tabs, CRs and LFs. */
struct text text_trim(struct text text);

/* "a/b.c.jpg" has the file name "b.c.jpg" and the stem "b.c". Backslashes separate folders too. */
struct text text_file_name(struct text path);
struct text text_file_stem(struct text path);

/* The length of the longest prefix that is valid UTF-8. */
size_t text_utf8_prefix(struct text text);

size_t text_count_newlines(struct text text);

/* A NUL-terminated copy; its data is NULL when memory is short. */
struct text text_copy(struct arena *arena, struct text text);
