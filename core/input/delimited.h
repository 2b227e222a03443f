/* Finds the fields of delimited text (RFC 4180), 64 bytes at a time. A quote opens a quoted field
 * only at a field's start, spaces aside; elsewhere it is an ordinary character, as in 5" nail. */
#pragma once

#include <stdint.h>

#include "core/input/stream.h"

/* Start with `{.arena = arena, .delimiter = ','}`, then index one text after another. */
struct delimited {
    struct arena *arena;
    char delimiter;
    bool baseline_only; /* for tests: do without AVX2 */

    char *text;
    uint32_t *starts; /* of each field; one more follows the last */
    size_t capacity;
    size_t field_count;
    size_t record_count;
    uint32_t *breaks; /* where each newline within a quoted field is */
    size_t break_count, break_capacity;
    bool has_inner_quotes;
    /* A quote that is never closed, or that seems to be closed lines later by a quote meant for
     * something else. Only the records before it are indexed. */
    const char *runaway_quote;
};

/* The text starts a record, is under 4 GiB, and is followed by STREAM_PADDING zero bytes. False
 * when memory is short. */
bool delimited_index(struct delimited *index, char *text, size_t size);

/* How many of the bytes are whole records. 64 more bytes must be readable. */
size_t delimited_cut(struct text bytes, char delimiter);

static inline bool delimited_ends_record(const struct delimited *index, size_t field)
{
    return index->text[index->starts[field + 1] - 1] != index->delimiter;
}

/* The number of fields in the record that starts with this one. */
size_t delimited_record_width(const struct delimited *index, size_t first);

/* Adjacent fields as they are written. */
static inline struct text delimited_raw(const struct delimited *index, size_t first, size_t count)
{
    return text_between(index->text + index->starts[first],
                        index->text + index->starts[first + count] - 1);
}

/* A field without the quotes and spaces around it. The text is rewritten where quotes are doubled,
 * so each field is taken once. */
struct text delimited_field(struct delimited *index, size_t number);

/* The same for one column of the records that start with the fields `firsts`. */
void delimited_column(struct delimited *index, const uint32_t *firsts, size_t count, size_t column,
                      struct text *cells);
