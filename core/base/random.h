/* A seeded generator (SplitMix64): `struct random random = {seed}`. Seeded results are promised to
 * repeat, so the stream must never change. */
#pragma once

#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t z = random->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* In [0, 1). */
static inline double random_uniform(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint32_t random_below(struct random *random, uint32_t bound)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint32_t)((wide)random_next(random) * bound >> 64);
}
