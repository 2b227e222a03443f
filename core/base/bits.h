/* Arithmetic on the bits of whole numbers. */
#pragma once

#include <stdint.h>

/* How many bits it takes to write the value; none for 0. */
static inline unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}
