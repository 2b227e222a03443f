/* Random numbers that depend only on a seed and a position, so rows can be made in any order. */
#pragma once

#include "core/base/random.h"
#include "core/images/image.h"

enum {
    NOISE_DRAWS = 1 << 16 /* the number of distinct draws */
};

/* 64 random bits for a place. */
static inline uint64_t noise_at(uint64_t seed, uint64_t position)
{
    struct random random = {seed + position * UINT64_C(0x9e3779b97f4a7c15)};
    return random_next(&random);
}

/* Room for noise_row() to write `count` draws, or NULL. */
uint16_t *noise_row_create(struct arena *arena, size_t count);

/* The first `count` uniform draws of row `y`. */
void noise_row(uint64_t seed, int y, uint16_t *draws, size_t count);

/* Maps each draw to the floor of a normal variate with mean 0. `sigma` is at most 4,096. */
const int16_t *noise_normal_table(struct arena *arena, double sigma);
