/* Compares 64 bytes at once and gives a bit for each, using instructions that every CPU has. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    MASK_BYTES = 64
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

typedef signed char byte_vector __attribute__((vector_size(16)));

/* Of a comparison's result, in which each byte is 0 or -1. */
static inline uint64_t mask_of_vector(byte_vector matches)
{
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)matches);
#else
    const uint64_t gather = UINT64_C(0x0102040810204080);
    uint64_t halves[2];
    matches &= 1;
    memcpy(halves, &matches, sizeof halves);
    return halves[0] * gather >> 56 | halves[1] * gather >> 56 << 8;
#endif
}

/* The bytes that are from `least` to `most`, which are ASCII, once the bits of `folded` are set. */
static inline __attribute__((always_inline)) uint64_t mask_between(const char *block, char least,
                                                                   char most, char folded)
{
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (unsigned at = 0; at < MASK_BYTES; at += sizeof(byte_vector)) {
        byte_vector bytes;
        memcpy(&bytes, block + at, sizeof bytes);
        bytes |= (signed char)folded;
        byte_vector matches = least == most
                                  ? bytes == (signed char)least
                                  : (bytes >= (signed char)least) & (bytes <= (signed char)most);
        mask |= mask_of_vector(matches) << at;
    }
    return mask;
}

static inline __attribute__((always_inline)) uint64_t mask_equal(const char *block, char byte)
{
    return mask_between(block, byte, byte, 0);
}
