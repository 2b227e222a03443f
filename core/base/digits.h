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
