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

/* "0000" to "9999", without ends. */
extern const char digits_in_fours[10000][4];

/* The same as digits_write_before() with a minus sign if need be. It may write to the 24 bytes
 * before `end`. */
static inline char *digits_write_signed_before(int64_t value, char *end)
{
    if (value > 0 && value < 100000000) {
        uint32_t high, low;
        memcpy(&high, digits_in_fours[(uint32_t)value / 10000], sizeof high);
        memcpy(&low, digits_in_fours[(uint32_t)value % 10000], sizeof low);
        uint64_t digits = le32toh(high) | (uint64_t)le32toh(low) << 32, text = htole64(digits);
        memcpy(end - sizeof text, &text, sizeof text);
        return end - sizeof text + __builtin_ctzll(digits & UINT64_C(0x0f0f0f0f0f0f0f0f)) / 8;
    }
    char *begin = digits_write_before(value < 0 ? -(uint64_t)value : (uint64_t)value, end);
    if (value < 0) {
        *--begin = '-';
    }
    return begin;
}
