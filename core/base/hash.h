/* Fast non-cryptographic hashes. Truth fingerprints are built on them and stored with runs, so
 * their values must never change. */
#pragma once

#include <stdint.h>

#define XXH_INLINE_ALL
/* Read with memcpy. Newer versions cast the pointer by default, which breaks the aliasing rules
 * once inlined: gcc then drops the stores of the numbers that are to be hashed. */
#define XXH_FORCE_MEMORY_ACCESS 0
#include <xxhash.h>

#include "core/base/text.h"

static inline uint64_t hash_text(struct text text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.data, text.size, seed);
}

static inline uint64_t hash_integer(uint64_t value, uint64_t seed)
{
    return XXH3_64bits_withSeed(&value, sizeof value, seed);
}

static inline uint64_t hash_number(double value, uint64_t seed)
{
    value += 0.0; /* -0 becomes 0 */
    return XXH3_64bits_withSeed(&value, sizeof value, seed);
}
