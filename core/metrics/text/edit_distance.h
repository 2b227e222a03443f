/* The Levenshtein distance between two texts, in words or in characters. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

enum text_token {
    TOKEN_WORD,
    TOKEN_CHARACTER,
    TOKEN_WHOLE_TEXT
};

/* A set of bits, in the order of the `normalize` option's names. */
enum text_normalization {
    NORMALIZE_CASE = 1,
    NORMALIZE_PUNCTUATION = 2
};

enum {
    TEXT_TOKEN_LIMIT = 200000 /* in one cell, since the time grows with the square of this */
};

/* Working memory for one thread, which grows to fit the longest texts. */
struct edit_buffers;

/* NULL when memory is short. */
struct edit_buffers *edit_buffers_create(struct arena *arena);

struct edit_count {
    size_t edits;  /* insertions, deletions and substitutions */
    size_t length; /* of the reference, in tokens */
};

/* Both texts must be valid UTF-8. They are split into tokens as jiwer's defaults do. */
bool edit_distance(struct edit_buffers *buffers, struct text reference, struct text hypothesis,
                   enum text_token token, unsigned normalization, struct edit_count *count,
                   struct error *error);
