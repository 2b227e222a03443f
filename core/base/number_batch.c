/* Most of number_scan()'s time goes on mispredicting where the digits end. Here the digits of plain
 * decimals are gathered without a branch; their rounding, and every other form, is left to it. */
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

#define WIDE __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2")))

enum {
    GROUP = 64,
    VECTOR_BYTES = 32,
    MOST_DIGITS = 24,
    HIGHEST_EIGHT_LIMIT = 1000 /* 19 digits fit in 64 bits */
};

/* A text, counting its bytes from the last. */
struct digits {
    uint32_t eights[4]; /* its digits alone, as numbers of eight */
    uint32_t others;    /* a bit for each other byte */
    uint32_t marks;     /* and for each decimal mark */
};

WIDE static inline void gather(struct text text, char point, struct digits *digits)
{
    const __m256i minus_one_onwards =
        _mm256_set_epi64x((long long)0xe0e1e2e3e4e5e6e7, (long long)0xe8e9eaebecedeeef,
                          (long long)0xf0f1f2f3f4f5f6f7, (long long)0xf8f9fafbfcfdfeff);
    uint32_t present = _bzhi_u32(UINT32_MAX, text.size % VECTOR_BYTES);
    __m256i reversed = _mm256_maskz_permutexvar_epi8(
        present, _mm256_add_epi8(_mm256_set1_epi8((char)text.size), minus_one_onwards),
        _mm256_maskz_loadu_epi8(present, text.data));
    __m256i values = _mm256_sub_epi8(reversed, _mm256_set1_epi8('0'));
    __mmask32 are_digits = _mm256_cmple_epu8_mask(values, _mm256_set1_epi8(9));
    __m256i twos = _mm256_maddubs_epi16(_mm256_maskz_compress_epi8(are_digits, values),
                                        _mm256_set1_epi16(10 << 8 | 1));
    __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(100 << 16 | 1));
    _mm_storeu_si128((__m128i_u *)digits->eights,
                     _mm_madd_epi16(_mm256_cvtepi32_epi16(fours), _mm_set1_epi32(10000 << 16 | 1)));
    digits->others = present ^ are_digits;
    digits->marks = _mm256_cmpeq_epi8_mask(reversed, _mm256_set1_epi8(point));
}

/* False unless the text is digits with at most a minus sign in front and one decimal mark. */
WIDE static inline bool compose(struct text text, const struct digits *digits,
                                struct decimal *decimal)
{
    const uint32_t *eights = digits->eights;
    uint32_t negative = text.size && text.data[0] == '-';
    uint32_t allowed = _blsi_u32(digits->marks) | negative << (text.size - 1) % VECTOR_BYTES;
    size_t count = text.size - negative - (digits->marks != 0);
    *decimal = (struct decimal){
        .digits =
            eights[2] * UINT64_C(10000000000000000) + eights[1] * UINT64_C(100000000) + eights[0],
        .places = (uint8_t)(_tzcnt_u32(digits->marks) % VECTOR_BYTES),
        .negative = negative,
    };
    return digits->others == allowed && count - 1 < MOST_DIGITS && eights[2] < HIGHEST_EIGHT_LIMIT;
}

/* In three loops, since each is one long chain of dependent steps that the CPU overlaps better. */
WIDE static bool scan_group(const struct text *texts, size_t count, char point, double *values)
{
    struct digits digits[GROUP];
    struct decimal decimals[GROUP];
    if (!count) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        gather(texts[i], point, &digits[i]);
    }
    uint64_t unusual = 0;
    for (size_t i = 0; i < count; i++) {
        if (!compose(texts[i], &digits[i], &decimals[i])) {
            unusual |= UINT64_C(1) << i;
        }
    }
    number_round_all(decimals, count, values);
    bool any_nan = false;
    for (; unusual; unusual &= unusual - 1) {
        size_t i = _tzcnt_u64(unusual);
        any_nan |= scan_each(&texts[i], 1, point, &values[i]);
    }
    return any_nan;
}
#endif

bool number_batch_scan(const struct text *texts, size_t count, char point, double *values)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vbmi2")) {
        bool any_nan = false;
        for (size_t first = 0; first < count; first += GROUP) {
            size_t size = count - first < GROUP ? count - first : GROUP;
            any_nan |= scan_group(texts + first, size, point, values + first);
        }
        return any_nan;
    }
#endif
    return scan_each(texts, count, point, values);
}
