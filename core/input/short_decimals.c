/* A general parser spends most of its time mispredicting where the digits end. Here a number's
 * digits are one vector, and no branch depends on how many there are. The results are correctly
 * rounded: the rare close call is left to number_scan(). */
#include "core/input/short_decimals.h"

#include "core/base/cpu.h"
#include "core/base/number.h"
#include "core/input/json_cursor.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma,bmi,bmi2")))

/* Keeps a branch from becoming arithmetic. Signs and marks are predictable, and the next number
 * could not start until that arithmetic was done. */
#define AS_BRANCH(value) __asm__ volatile("" : "+r"(value))

enum {
    GROUP = 4,
    MOST_WHOLE_DIGITS = 8,
    MOST_DIGITS = 24
};

struct short_decimal {
    __m256i fours;  /* its digits without the mark, filled up with zeros, four in each lane */
    double divisor; /* of its first 16 digits, with its sign */
    const char *start, *end;
};

AVX2 static inline __m256i load_bytes(const void *at)
{
    return _mm256_loadu_si256(at);
}

/* All ones in the first `count` bytes. */
AVX2 static inline __m256i first_bytes(size_t count)
{
    static const int64_t window[8] = {-1, -1, -1, -1};
    return load_bytes((const char *)window + sizeof(__m256i) - count);
}

AVX2 static inline bool scan_decimal(const char *start, struct short_decimal *decimal)
{
    static const double divisors[2][MOST_WHOLE_DIGITS] = {
        {1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8},
        {-1e15, -1e14, -1e13, -1e12, -1e11, -1e10, -1e9, -1e8}};
    bool negative = *start == '-';
    const char *first = start;
    if (negative) {
        first++;
        AS_BRANCH(first);
    }
    __m256i bytes = load_bytes(first);
    __m256i shifted = _mm256_add_epi8(bytes, _mm256_set1_epi8(INT8_MAX - '9'));
    uint32_t others = ~(uint32_t)_mm256_movemask_epi8(
        _mm256_cmpgt_epi8(shifted, _mm256_set1_epi8(INT8_MAX - 10)));
    size_t whole = _tzcnt_u32(others);
    if (whole - 1 >= (*first == '0' ? 1 : MOST_WHOLE_DIGITS)) {
        return false;
    }
    bool has_mark = first[whole] == '.';
    size_t size = whole;
    if (has_mark) {
        size = _tzcnt_u32(_blsr_u32(others));
        AS_BRANCH(size);
    }
    size_t count = size - has_mark;
    if (count > MOST_DIGITS || count < whole + has_mark || (first[size] | 0x20) == 'e') {
        return false;
    }
    __m256i digits = _mm256_blendv_epi8(load_bytes(first + 1), bytes, first_bytes(whole));
    digits = _mm256_sub_epi8(digits, _mm256_set1_epi8('0')) & first_bytes(count);
    __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    *decimal = (struct short_decimal){_mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100)),
                                      divisors[negative][whole - 1], start, first + size};
    return true;
}

AVX2 static inline __m256 eights_of(__m256i one, __m256i other)
{
    return (__m256)_mm256_madd_epi16(_mm256_packus_epi32(one, other),
                                     _mm256_set1_epi32(1 << 16 | 10000));
}

/* Divides the first 16 digits by their power of ten, and corrects the quotient by the exact
 * remainder and the last 8 digits. The correction is off by far less than 2^-40 of itself, so a
 * value is certain if that much more or less of it rounds to the same double. Returns a bit for
 * each that is not. */
AVX2 static inline unsigned round_group(const struct short_decimal group[GROUP], __m256d *values)
{
    __m256 low = eights_of(group[0].fours, group[1].fours),
           high = eights_of(group[2].fours, group[3].fours);
    __m256i evens = (__m256i)_mm256_shuffle_ps(low, high, 0x88),
            odds = (__m256i)_mm256_shuffle_ps(low, high, 0xdd);
    __m256d head =
        _mm256_cvtepi32_pd(_mm256_castsi256_si128(evens)) * 1e8; /* exact, as 2^8 divides it */
    __m256d middle = _mm256_cvtepi32_pd(_mm256_castsi256_si128(odds));
    __m256d tail = _mm256_cvtepi32_pd(_mm256_extracti128_si256(evens, 1)) * 1e-8;
    __m256d divisor =
        _mm256_setr_pd(group[0].divisor, group[1].divisor, group[2].divisor, group[3].divisor);
    __m256d digits = head + middle, lost = middle - (digits - head);
    __m256d reciprocal = 1 / divisor, quotient = digits * reciprocal;
    __m256d correction = (_mm256_fnmadd_pd(quotient, divisor, digits) + (lost + tail)) * reciprocal;
    *values = quotient + correction * (1 + 0x1p-40);
    return (unsigned)_mm256_movemask_pd(
        _mm256_cmp_pd(*values, quotient + correction * (1 - 0x1p-40), _CMP_NEQ_OQ));
}

AVX2 static size_t read_groups(const char *at, double *values, size_t capacity, const char **end)
{
    size_t count = 0;
    for (bool goes_on = true; goes_on;) {
        struct short_decimal group[GROUP];
        size_t size = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i++) {
            goes_on = goes_on && scan_decimal(at, &group[i]);
            if (!goes_on) {
                group[i] = (struct short_decimal){.divisor = 1};
                continue;
            }
            *end = at = group[i].end;
            goes_on = ++size + count < capacity && *at == ',';
            at = goes_on ? cursor_blanks_end(at + 1) : at;
        }
        __m256d rounded;
        unsigned uncertain = round_group(group, &rounded);
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i++) {
            if (i < size) {
                values[count + i] = rounded[i];
            }
            if (__builtin_expect(uncertain >> i & 1, 0)) {
                number_scan(group[i].start, group[i].end, '.', &values[count + i]);
            }
        }
        count += size;
    }
    return count;
}
#endif

size_t short_decimals_read(const char *at, double *values, size_t capacity, const char **end)
{
#if defined(__x86_64__)
    if (cpu_has_avx2()) {
        return read_groups(at, values, capacity, end);
    }
#endif
    (void)at, (void)values, (void)capacity, (void)end;
    return 0;
}
