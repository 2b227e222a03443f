/* Tests eight bytes of JSON at once. A test marks a byte by its top bit; only the first mark is
 * exact, since carries may mark the bytes after it. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t word_load(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static inline size_t word_first_marked(uint64_t marks)
{
    return (size_t)__builtin_ctzll(marks) / 8;
}

static inline uint64_t word_non_digits(uint64_t word)
{
    return ((word - EACH_BYTE('0')) | (word + EACH_BYTE(0x7f - '9'))) & EACH_BYTE(0x80);
}

/* Quotes, backslashes, control characters and whatever is not ASCII. */
static inline uint64_t word_string_stops(uint64_t word)
{
    uint64_t quotes = (word ^ EACH_BYTE('"')) - EACH_BYTE(1);
    uint64_t backslashes = (word ^ EACH_BYTE('\\')) - EACH_BYTE(1);
    return (quotes | backslashes | (word - EACH_BYTE(' ')) | word) & EACH_BYTE(0x80);
}
