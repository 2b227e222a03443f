/* Most of number_scan()'s time goes on mispredicting where the digits end. Here plain decimals are
 * read without a branch, one in each lane of a vector and eight bytes at a step. Close calls in
 * rounding, and every other form of number, are left to number_scan(). */
#include "core/base/number_batch.h"

#include <math.h>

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

#define WIDE __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,bmi,bmi2")))

enum {
    LANES = 8,
    WORD_BYTES = 8,
    MOST_BYTES = 3 * WORD_BYTES,
    MOST_PLACES = 22 /* a double holds powers of ten up to here exactly */
};

/* A number in each lane, as far as it has been read. */
struct decimals {
    __m512i digits;
    __m512i places;
    __m512i marks; /* eight for each decimal mark */
    __m512i signs; /* not 0 after a minus sign */
    __m512i flaws; /* not 0 after a byte that a plain decimal does not have, or too many digits */
};

WIDE static inline __m512i each(int64_t value)
{
    return _mm512_set1_epi64(value);
}

/* The four words that end where a text does. Only its own bytes are touched, and the others read as
 * '0', as does all of a text that is too long. */
WIDE static inline __m256i load_text(struct text text)
{
    size_t size = text.size <= MOST_BYTES ? text.size : 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): as a pointer it would leave its object. */
    const void *base = (const void *)((uintptr_t)text.data + size - sizeof(__m256i));
    return _mm256_mask_loadu_epi8(_mm256_set1_epi8('0'),
                                  (__mmask32)(UINT64_MAX << (sizeof(__m256i) - size)), base);
}

/* Of texts loaded two to a vector, the words that start `distance` bytes before their ends. */
WIDE static inline __m512i words_at(const __m512i pairs[LANES / 2], size_t distance)
{
    __m512i places =
        _mm512_setr_epi64(4, 8, 12, 16, 4, 8, 12, 16) - (int64_t)(distance / WORD_BYTES);
    return _mm512_mask_blend_epi64(0xf0, _mm512_permutex2var_epi64(pairs[0], places, pairs[1]),
                                   _mm512_permutex2var_epi64(pairs[2], places, pairs[3]));
}

WIDE static inline __m512i value_of_digits(__m512i digits)
{
    __m512i twos = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 10));
    __m512i fours = _mm512_madd_epi16(twos, _mm512_set1_epi32(1 << 16 | 100));
    return _mm512_mul_epu32(fours, each(10000)) + _mm512_srli_epi64(fours, 32);
}

/* `firsts` are the bytes that start a text. */
WIDE static inline void add_words(struct decimals *read, __m512i words, __mmask64 firsts,
                                  char point)
{
    __m512i values = _mm512_sub_epi8(words, _mm512_set1_epi8('0'));
    __mmask64 are_digits = _mm512_cmple_epu8_mask(values, _mm512_set1_epi8(9));
    __m512i mark = _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(words, _mm512_set1_epi8(point)));
    __m512i sign =
        _mm512_movm_epi8(_mm512_mask_cmpeq_epi8_mask(firsts, words, _mm512_set1_epi8('-')));
    read->signs |= sign;
    read->flaws |= ~(_mm512_movm_epi8(are_digits) | mark | sign);
    read->flaws |= _mm512_srli_epi64(read->digits, 37); /* 2^37 x 10^8 still fits in 64 bits */

    /* The digits before a mark move up to close its gap. */
    __mmask8 has_mark = _mm512_test_epi64_mask(mark, mark);
    __m512i before = _mm512_maskz_andnot_epi64(has_mark, mark, mark - 1);
    values = _mm512_maskz_mov_epi8(are_digits, values);
    values = _mm512_slli_epi64(values & before, 8) | (values & ~before);
    __m512i scale = _mm512_mask_blend_epi64(has_mark, each(100000000), each(10000000));
    read->digits =
        _mm512_add_epi64(_mm512_mullo_epi64(read->digits, scale), value_of_digits(values));

    read->marks += _mm512_popcnt_epi64(mark);
    __m512i after = _mm512_srli_epi64(_mm512_popcnt_epi64(~(before | mark)), 3);
    read->places = _mm512_mask_add_epi64(
        read->places, _mm512_test_epi64_mask(read->marks, read->marks), read->places, after);
}

/* Returns the lanes that hold digits with at most a minus sign in front and one decimal mark. */
WIDE static inline __mmask8 read_decimals(const struct text texts[LANES], char point,
                                          struct decimals *read)
{
    __m512i pairs[LANES / 2];
#pragma GCC unroll 4
    for (size_t pair = 0; pair < LANES / 2; pair++) {
        pairs[pair] = _mm512_inserti64x4(_mm512_castsi256_si512(load_text(texts[2 * pair])),
                                         load_text(texts[2 * pair + 1]), 1);
    }
    __m512i sizes = _mm512_permutex2var_epi64(_mm512_loadu_si512(texts),
                                              _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15),
                                              _mm512_loadu_si512(texts + LANES / 2));
    sizes = _mm512_maskz_mov_epi64(_mm512_cmple_epu64_mask(sizes, each(MOST_BYTES)), sizes);

    __m512i size_in_bytes = _mm512_mullo_epi64(sizes, each(0x0101010101010101));
    *read = (struct decimals){0};
    size_t words = (size_t)1 + (_mm512_cmpgt_epu64_mask(sizes, each(WORD_BYTES)) != 0) +
                   (_mm512_cmpgt_epu64_mask(sizes, each(MOST_BYTES - WORD_BYTES)) != 0);
    for (size_t distance = words * WORD_BYTES; distance > 0; distance -= WORD_BYTES) {
        __m512i distances =
            _mm512_sub_epi8(_mm512_set1_epi8((char)distance), each(0x0706050403020100));
        add_words(read, words_at(pairs, distance), _mm512_cmpeq_epi8_mask(distances, size_in_bytes),
                  point);
    }
    __m512i others = _mm512_srli_epi64(read->marks + _mm512_popcnt_epi64(read->signs), 3);
    return _mm512_testn_epi64_mask(read->flaws, read->flaws) &
           _mm512_cmple_epu64_mask(read->marks, each(8)) & _mm512_cmplt_epu64_mask(others, sizes) &
           _mm512_cmple_epu64_mask(read->places, each(MOST_PLACES));
}

/* Divides the digits by their power of ten, and corrects the quotient by the exact remainder. The
 * correction is off by under 2^-51 of itself, so a lane is `certain` if 2^-40 more or less of it
 * rounds to the same double. */
WIDE static inline __m512d round_decimals(const struct decimals *read, __mmask8 *certain)
{
    __m512d power =
        _mm512_permutexvar_pd(read->places, _mm512_setr_pd(1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7)) *
        _mm512_permutexvar_pd(read->places >> 3, _mm512_setr_pd(1, 1e8, 1e16, 1, 1, 1, 1, 1));
    __m512d rounded = _mm512_cvtepu64_pd(read->digits);
    __m512d lost = _mm512_cvtepi64_pd(_mm512_sub_epi64(read->digits, _mm512_cvtpd_epu64(rounded)));
    __m512d quotient = rounded / power;
    __m512d correction = (_mm512_fnmadd_pd(quotient, power, rounded) + lost) / power;
    __m512d size = quotient + correction * (1 + 0x1p-40);
    *certain = _mm512_cmpeq_pd_mask(size, quotient + correction * (1 - 0x1p-40));
    return _mm512_mask_xor_pd(size, _mm512_test_epi64_mask(read->signs, read->signs), size,
                              _mm512_set1_pd(-0.0));
}

WIDE static bool scan_in_lanes(const struct text *texts, size_t count, char point, double *values)
{
    bool any_nan = false;
    size_t first = 0;
    for (; first + LANES <= count; first += LANES) {
        struct decimals read;
        __mmask8 plain = read_decimals(texts + first, point, &read);
        __mmask8 certain;
        _mm512_storeu_pd(values + first, round_decimals(&read, &certain));
        for (unsigned left = (uint8_t) ~(plain & certain); left; left &= left - 1) {
            size_t i = first + _tzcnt_u32(left);
            any_nan |= scan_each(&texts[i], 1, point, &values[i]);
        }
    }
    return scan_each(texts + first, count - first, point, values + first) || any_nan;
}
#endif

bool number_batch_scan(const struct text *texts, size_t count, char point, double *values)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512bw")) {
        return scan_in_lanes(texts, count, point, values);
    }
#endif
    return scan_each(texts, count, point, values);
}
