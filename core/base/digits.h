/* Whole numbers as text, where printf would be most of the work. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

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

/* The eight digits of a value below 10^8, with zeros in front, as they lie in memory on a
 * little-endian machine. Each step splits every part of the word in two. */
static inline uint64_t digits_of_eight(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

/* The same as digits_write_before() with a minus sign if need be. It may write to the 24 bytes
 * before `end`. */
static inline char *digits_write_signed_before(int64_t value, char *end)
{
    if (value > 0 && value < 100000000) {
        uint64_t digits = digits_of_eight((uint64_t)value);
        uint64_t text = htole64(digits | UINT64_C(0x3030303030303030));
        memcpy(end - sizeof text, &text, sizeof text);
        return end - sizeof text + __builtin_ctzll(digits) / 8;
    }
    char *begin = digits_write_before(value < 0 ? -(uint64_t)value : (uint64_t)value, end);
    if (value < 0) {
        *--begin = '-';
    }
    return begin;
}
