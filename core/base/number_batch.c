/* Most of number_scan()'s time goes on mispredicting where the digits end. Here plain decimals are
 * read with AVX2 and no such branch, four at a time. Close calls in rounding, and every other form
 * of number, are left to number_scan(). */
#include "core/base/number_batch.h"

#include <math.h>
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/number.h"

static bool scan_each(const struct text *texts, size_t count, char point, double *values)
{
    bool any_nan = false;
    for (size_t i = 0; i < count; i++) {
        const char *end = texts[i].data + texts[i].size;
        if (!texts[i].size || number_scan(texts[i].data, end, point, &values[i]) != end) {
            values[i] = NAN;
        }
        any_nan |= isnan(values[i]);
    }
    return any_nan;
}

#if defined(__x86_64__)
#include <immintrin.h>

/* The loads reach back before a text, though never into another page. What they find there is
 * masked off, so the sanitizers are told not to look. */
#define AVX2 __attribute__((target("avx2,fma,bmi,bmi2"), no_sanitize("address", "thread")))

enum {
    LANES = 4,
    STEP = 64,
    VECTOR_BYTES = 32,
    PAGE_BYTES = 4096,
    MOST_BYTES = 24,
    MOST_PLACES = 22 /* a double holds powers of ten up to here exactly */
};

/* All ones in the last `count` bytes. */
AVX2 static inline __m256i last_bytes(size_t count)
{
    static const int64_t edge[8] = {0, 0, 0, 0, -1, -1, -1, -1};
    return _mm256_loadu_si256((const void *)((const char *)edge + count));
}

/* Gives the digits as eight numbers of four digits each, and the signed power of ten to divide
 * them by. That is NaN unless the text is digits with at most a minus sign and one decimal mark. */
AVX2 static inline __m256i read_digits(struct text text, char point, double *divisor)
{
    static const double powers[MOST_PLACES + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uintptr_t start = (uintptr_t)text.data + text.size - VECTOR_BYTES;
    *divisor = NAN;
    if (text.size - 1 >= MOST_BYTES || (start - 1) % PAGE_BYTES >= PAGE_BYTES - VECTOR_BYTES) {
        return _mm256_setzero_si256();
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): as a pointer it would leave its object. */
    const char *base = (const char *)start;
    const __m256i zero = _mm256_set1_epi8('0');
    __m256i bytes = _mm256_loadu_si256((const void *)base);
    __m256i values = _mm256_sub_epi8(bytes, zero);
    size_t negative = text.data[0] == '-';
    size_t size = text.size - negative;
    uint32_t own = (uint32_t)(UINT64_C(0xffffffff00000000) >> size);
    uint32_t others =
        own & (uint32_t)_mm256_movemask_epi8(_mm256_adds_epu8(values, _mm256_set1_epi8(0x80 - 10)));
    uint32_t marks =
        own & (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(point)));
    size_t has_mark = marks != 0;
    size_t after_mark = has_mark ? (size_t)__builtin_clz(marks) : VECTOR_BYTES;
    size_t places = after_mark % VECTOR_BYTES;
    if (others == marks && !(marks & (marks - 1)) && size > has_mark && places <= MOST_PLACES) {
        *divisor = powers[places] * (1 - 2 * (int)negative);
    }
    /* The digits before the mark move up to close its gap. */
    __m256i shifted = _mm256_sub_epi8(_mm256_loadu_si256((const void *)(base - 1)), zero);
    values =
        _mm256_blendv_epi8(shifted, values, last_bytes(after_mark)) & last_bytes(size - has_mark);
    __m256i twos = _mm256_maddubs_epi16(values, _mm256_set1_epi16(1 << 8 | 10));
    return _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
}

/* Divides the digits by their power of ten, and corrects the quotient by the exact remainder. The
 * correction is off by under 2^-51 of itself, so a lane is certain if 2^-40 more or less of it
 * rounds to the same double. Returns a bit for each lane that is. */
AVX2 static inline unsigned round_decimals(const __m256i fours[LANES], __m256d divisor,
                                           double *values)
{
    const __m256i join = _mm256_set1_epi32(1 << 16 | 10000);
    __m256 first = (__m256)_mm256_madd_epi16(_mm256_packus_epi32(fours[0], fours[1]), join);
    __m256 second = (__m256)_mm256_madd_epi16(_mm256_packus_epi32(fours[2], fours[3]), join);
    __m256i even = (__m256i)_mm256_shuffle_ps(first, second, 0x88);
    __m256i odd = (__m256i)_mm256_shuffle_ps(first, second, 0xdd);
    __m256d top = _mm256_cvtepi32_pd(_mm256_castsi256_si128(odd));
    __m256d middle = _mm256_cvtepi32_pd(_mm256_extracti128_si256(even, 1));
    __m256d low = _mm256_cvtepi32_pd(_mm256_extracti128_si256(odd, 1));

    const __m256d step = _mm256_set1_pd(1e8), sign = _mm256_set1_pd(-0.0);
    __m256d high = _mm256_fmadd_pd(top, step, middle); /* exact below 2^53 */
    __m256d rounded = _mm256_fmadd_pd(high, step, low);
    __m256d lost = _mm256_fmsub_pd(high, step, rounded) + low;
    __m256d power = _mm256_andnot_pd(sign, divisor);
    __m256d quotient = rounded / power;
    __m256d correction = (_mm256_fnmadd_pd(quotient, power, rounded) + lost) / power;
    __m256d size = quotient + correction * (1 + 0x1p-40);
    _mm256_storeu_pd(values, _mm256_or_pd(size, _mm256_and_pd(sign, divisor)));
    return (unsigned)_mm256_movemask_pd(
        _mm256_and_pd(_mm256_cmp_pd(size, quotient + correction * (1 - 0x1p-40), _CMP_EQ_OQ),
                      _mm256_cmp_pd(high, _mm256_set1_pd(0x1p53), _CMP_LT_OQ)));
}

/* Rounding is a long chain of steps. In a loop of its own, several groups' chains overlap. */
AVX2 static bool scan_in_lanes(const struct text *texts, size_t count, char point, double *values)
{
    bool any_nan = false;
    size_t first = 0;
    for (size_t size; (size = MIN(count - first, STEP) / LANES * LANES); first += size) {
        __m256i fours[STEP];
        double divisors[STEP];
        for (size_t i = 0; i < size; i++) {
            fours[i] = read_digits(texts[first + i], point, &divisors[i]);
        }
        uint64_t uncertain = 0;
        for (size_t i = 0; i < size; i += LANES) {
            unsigned certain =
                round_decimals(fours + i, _mm256_loadu_pd(divisors + i), values + first + i);
            uncertain |= (uint64_t)(certain ^ 0xf) << i;
        }
        for (; uncertain; uncertain &= uncertain - 1) {
            size_t i = first + _tzcnt_u64(uncertain);
            any_nan |= scan_each(&texts[i], 1, point, &values[i]);
        }
    }
    return scan_each(texts + first, count - first, point, values + first) || any_nan;
}
#endif

bool number_batch_scan(const struct text *texts, size_t count, char point, double *values)
{
#if defined(__x86_64__)
    if (cpu_has_avx2()) {
        return scan_in_lanes(texts, count, point, values);
    }
#endif
    return scan_each(texts, count, point, values);
}
