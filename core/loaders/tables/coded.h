/* A field of names as the table's rows have it, on its way to the codes of a vocabulary. */
#pragma once

#include "core/loaders/tables/pairing.h"
#include "core/loaders/tables/vocabulary.h"

struct coded {
    const struct binding *binding;
    const struct row_places *places;
    size_t row_count;
    struct codes codes; /* by the table's row, into the field's names */
    bool *used;         /* by name: rows that were dropped may have had others */
    uint32_t *meanings; /* by name, for the caller to fill */
};

/* Refuses names that are not UTF-8. */
bool coded_start(struct arena *arena, const struct binding *binding,
                 const struct row_places *places, size_t row_count, struct coded *coded,
                 struct error *error);

/* Prefixes an error in the input with the first cell that has this name. Returns false. */
bool coded_blame(const struct coded *coded, size_t name, struct error *error);

/* Fills the meanings with the vocabulary's codes. */
bool coded_look_up(const struct coded *coded, struct vocabulary *vocabulary, bool allows_empty,
                   struct error *error);

/* Each row's `ranks[meaning]`, narrow if `code_count` allows. */
bool coded_finish(struct arena *arena, const struct coded *coded, const uint32_t *ranks,
                  size_t code_count, struct codes *codes, struct error *error);

/* The whole way, for a column with a vocabulary of its own. Slices always get wide codes. */
bool coded_make_groups(struct arena *arena, const struct coded *coded, enum letter_case letter_case,
                       struct column *column, struct error *error);
