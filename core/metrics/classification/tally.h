/* How much of the rows' weight stands at each level of a ranking, and between the levels. */
#pragma once

#include "core/base/sum.h"
#include "core/metrics/classification/levels.h"
#include "core/metrics/classification/ranking.h"

enum {
    TALLY_PART_LIMIT = 8 /* threads that count at once, each into an array of its own */
};

/* The slot of every cell of a contest, which is what draws and weights are added by. */
struct placement {
    struct levels levels; /* there are none without a positive row */
    const uint32_t *slots;
};

/* Negatives by slot, and positives by level. Counting is bound by cache misses, so whole counts are
 * kept apart from weights, and each thread counts in bytes of its own and carries over to `counts`.
 */
struct tally {
    struct levels levels;
    const uint32_t *positive_counts; /* NULL: one at each level */
    uint32_t *counts;
    uint8_t *low_bytes[TALLY_PART_LIMIT];
    size_t part_count;
    const struct sum *weights; /* NULL if the counts apply; the positives follow the slots */
    struct ranking_point all;
};

/* Each treats the contest as pooled, and allocates in the arena of `rows`. */
bool tally_plain_rows(const struct rows *rows, const struct contest *contest, struct tally *tally,
                      struct error *error);
bool tally_place(const struct rows *rows, const struct contest *contest,
                 struct placement *placement, struct error *error);
bool tally_placed_rows(const struct rows *rows, const struct contest *contest,
                       const struct placement *placement, struct tally *tally, struct error *error);

/* A run of up to BLOCK_ROWS levels. */
struct tally_run {
    size_t count;
    double above[BLOCK_ROWS]; /* negatives between the level and the one before */
    double tied[BLOCK_ROWS];  /* negatives at the level */
    double positives[BLOCK_ROWS];
};

void tally_read(const struct tally *tally, size_t first_level, struct tally_run *run);
