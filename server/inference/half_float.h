/* IEEE 754 half precision (FP16). C11 has no such type, and not every compiler has _Float16. */
#pragma once

#include <math.h>
#include <stdint.h>

static inline double half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1f;
    int fraction = bits & 0x3ff;
    double size = exponent == 0      ? fraction * 0x1p-24
                  : exponent != 0x1f ? (0x400 + fraction) * 0x1p-25 * (1 << exponent)
                  : fraction == 0    ? INFINITY
                                     : NAN;
    return bits & 0x8000 ? -size : size;
}

/* Rounds to the nearest, and ties to even. The value must be within half precision's range. */
static inline uint16_t half_from_double(double value)
{
    int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    /* The leading bit of the significand carries into the exponent, as rounding up may too. */
    int bits = ((exponent + 14) << 10) + (int)rint(ldexp(fabs(value), 10 - exponent));
    return (uint16_t)(signbit(value) ? bits | 0x8000 : bits);
}
