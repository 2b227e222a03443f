/* Keeps a running sum for each pair of a true and a predicted track that ever overlap. Start one
 * with `struct track_pairs pairs = {.numbers.arena = arena}`. */
#pragma once

#include "core/base/numbering.h"
#include "core/metrics/tracking/edges.h"

struct track_pairs {
    struct numbering numbers;
    double *sums; /* by the pair's number */
    size_t capacity;
};

/* Gives the number of each overlap's pair of tracks, whose sum starts at 0 if it is new. False when
 * memory is short. */
bool track_pairs_find(struct track_pairs *pairs, const struct edge *overlaps, size_t count,
                      uint32_t *numbers);

/* The pair's tracks, with its sum as the score. */
static inline struct edge track_pairs_get(const struct track_pairs *pairs, size_t pair)
{
    uint64_t key = pairs->numbers.keys[pair];
    return (struct edge){(uint32_t)(key >> 32), (uint32_t)key, pairs->sums[pair]};
}
