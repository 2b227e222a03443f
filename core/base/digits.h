/* Whole numbers as text, where printf would be most of the work. */
#pragma once

#include <stdint.h>

/* Writes the digits so that they end at `end`, and returns where they start. */
static inline char *digits_write_before(uint64_t value, char *end)
{
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + value % 10);
    if (value >= 10) {
        *--end = (char)('0' + value / 10);
    }
    return end;
}

/* The same with a minus sign if need be. Up to 20 bytes are written. */
static inline char *digits_write_signed_before(int64_t value, char *end)
{
    char *begin = digits_write_before(value < 0 ? -(uint64_t)value : (uint64_t)value, end);
    if (value < 0) {
        *--begin = '-';
    }
    return begin;
}
