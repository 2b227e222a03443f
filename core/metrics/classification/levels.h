/* The distinct scores of the positive rows, highest first, indexed so that any score finds its
 * place among them in a few steps. The areas under the ROC and precision-recall curves need only
 * how many rows stand at each level and between it and the last, so the negatives, usually most of
 * the rows, are never sorted or copied. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* A cell has 32 equal notches. A key in a notch without a level is placed by counting bits. */
struct level_cell {
    uint32_t first_level;
    uint32_t notches; /* those that hold a level; all of them if any holds two */
};

/* Keys run from the highest score to the lowest. */
struct levels {
    const uint64_t *keys;
    size_t count;
    const uint32_t *repeats; /* how many keys stood at each level; NULL if none was repeated */

    /* Keys fall into equal spans, and each span into as many cells as its levels need. */
    unsigned span_shift;
    size_t span_count;
    const uint32_t *first_cell_of_span;
    struct level_cell *cells;
};

enum {
    LEVELS_PADDING = 8 /* spare elements that an array of keys must have at its end */
};

void levels_keys_of_scores(const double *scores, size_t count, uint64_t *keys);

/* Sorts the keys, takes out repeats and indexes the rest in the arena of `work`. There must be a
 * key. */
bool levels_build(const struct context *context, uint64_t *keys, size_t count,
                  struct levels *levels, struct error *error);

/* A slot is the gap above a level (or below the last), or the level itself. */
static inline size_t levels_slot_above(size_t level)
{
    return level;
}

static inline size_t levels_slot_at(const struct levels *levels, size_t level)
{
    return levels->count + 1 + level;
}

static inline size_t levels_slot_count(const struct levels *levels)
{
    return 2 * levels->count + 1;
}

/* The slot of each of up to BLOCK_ROWS keys. */
void levels_find(const struct levels *levels, const uint64_t *keys, size_t count, uint32_t *slots);
