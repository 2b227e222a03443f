/* A running sum for each pair of a true and a predicted track that ever meet:
 * `struct track_pairs pairs = {.numbers.arena = arena}`. */
#pragma once

#include "core/data/numbering.h"
#include "core/metrics/tracking/edges.h"

struct track_pairs {
    struct numbering numbers;
    double *sums; /* by the pair's number */
    size_t capacity;
};

/* Adds to the sum of the overlap's two tracks, and returns their pair's number; NUMBERING_NONE when
 * memory is short. */
static inline uint32_t track_pairs_add(struct track_pairs *pairs, struct edge overlap, double value)
{
    uint32_t pair = numbering_add(&pairs->numbers, (uint64_t)overlap.row << 32 | overlap.column);
    if (pair == NUMBERING_NONE ||
        !ARRAY_RESERVE(pairs->numbers.arena, pairs->sums, pairs->capacity, pairs->numbers.count)) {
        return NUMBERING_NONE;
    }
    pairs->sums[pair] += value;
    return pair;
}

/* The pair's tracks, with its sum as the score. */
static inline struct edge track_pairs_get(const struct track_pairs *pairs, size_t pair)
{
    uint64_t key = pairs->numbers.keys[pair];
    return (struct edge){(uint32_t)(key >> 32), (uint32_t)key, pairs->sums[pair]};
}
