/* A search index over the thresholds of a ROC curve: the distinct scores of the positive rows,
 * highest first. The curves need only the number of negatives at each threshold and between
 * thresholds. So the negatives, usually most of the rows, are looked up here and never sorted. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* A cell is a range of keys, split into 32 equal buckets. A key whose bucket holds no threshold is
 * placed by counting the bits below that bucket, with no search. */
struct threshold_cell {
    uint32_t first_threshold;
    uint32_t buckets; /* a bit for each bucket with a threshold; all bits if any has two */
};

/* Keys run from the highest score to the lowest. */
struct threshold_index {
    const uint64_t *keys;
    size_t count;
    const uint32_t *repeats; /* how many keys stood at each threshold; NULL if none was repeated */

    /* Keys fall into equal spans, and each span into as many cells as its thresholds need. */
    unsigned span_shift;
    size_t span_count;
    const uint32_t *first_cell_of_span;
    struct threshold_cell *cells;
};

enum {
    THRESHOLD_PADDING = 8 /* spare elements that an array of keys must have at its end */
};

void threshold_keys_of_scores(const double *scores, size_t count, uint64_t *keys);

/* Sorts the keys, removes repeats and indexes the rest in the context's arena. There must be at
 * least one key. */
bool threshold_index_build(const struct context *context, uint64_t *keys, size_t count,
                           struct threshold_index *thresholds, struct error *error);

/* A slot is the gap above a threshold (or below the last), or the threshold itself. */
static inline size_t threshold_slot_above(size_t threshold)
{
    return threshold;
}

static inline size_t threshold_slot_at(const struct threshold_index *thresholds, size_t threshold)
{
    return thresholds->count + 1 + threshold;
}

static inline size_t threshold_slot_count(const struct threshold_index *thresholds)
{
    return 2 * thresholds->count + 1;
}

/* The slot of each of up to BLOCK_ROWS keys. */
void threshold_index_find(const struct threshold_index *thresholds, const uint64_t *keys,
                          size_t count, uint32_t *slots);
