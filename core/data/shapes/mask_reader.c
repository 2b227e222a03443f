/* Decodes COCO's compressed text for run lengths.
 *
 * Each byte, less '0', holds five bits of a signed number, lowest first, and a sixth that says that
 * more follow. The numbers are lengths of clear and set runs in turn; from the fourth on, they are
 * the change from the last run of the same colour.
 *
 * Every length and position is below 2^31 and is added up modulo 2^32, so the first one that is
 * wrong shows in its top bit. */
#include "core/base/cpu.h"
#include "core/data/shapes/mask.h"

enum {
    MORE = 32,
    VALUE_BITS = 5,
    VALUE_MASK = 31,
    SIGN = 16,
    NUMBER_BYTE_LIMIT = 7,
    SLACK = 16 /* numbers, which vectors may write past the last */
};

void mask_reader_start(struct mask_reader *reader, const struct shape *mask)
{
    memset(reader, 0, offsetof(struct mask_reader, edges));
    reader->mask = mask;
}

/* The number whose last byte is at `at`. */
static uint32_t number_ending_at(struct mask_reader *reader, size_t at)
{
    const unsigned char *text = reader->mask->data;
    int64_t value = (((text[at] - '0') & VALUE_MASK) ^ SIGN) - SIGN;
    size_t size = 1;
    for (; size <= NUMBER_BYTE_LIMIT && at-- > 0 && (text[at] - '0') & MORE; size++) {
        value = value * (1 << VALUE_BITS) + ((text[at] - '0') & VALUE_MASK);
    }
    reader->is_invalid |= size > NUMBER_BYTE_LIMIT || value < -INT32_MAX || value > INT32_MAX;
    return (uint32_t)value;
}

/* Appends the numbers that end within the next `size` bytes, and returns where they end. */
static uint32_t *read_numbers(struct mask_reader *reader, size_t size, uint32_t *next)
{
    const unsigned char *text = reader->mask->data;
    for (size_t at = reader->offset; at < reader->offset + size; at++) {
        unsigned char digit = (unsigned char)(text[at] - '0');
        reader->is_invalid |= digit >= 2 * MORE;
        if (digit < MORE) {
            *next++ = number_ending_at(reader, at);
        }
    }
    return next;
}

/* Turns an even count of numbers into edges. */
static void add_up(struct mask_reader *reader, const uint32_t *numbers, size_t count,
                   uint32_t *edges)
{
    uint32_t clear = reader->clear, set = reader->set, position = reader->position, signs = 0;
    for (size_t i = 0; i < count; i += 2) {
        /* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): it misses the vector stores. */
        edges[i] = position += clear += numbers[i];
        edges[i + 1] = position += set += numbers[i + 1];
        /* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */
        signs |= clear | set | edges[i] | position;
    }
    reader->clear = clear;
    reader->set = set;
    reader->position = position;
    reader->is_invalid |= signs > INT32_MAX;
}

#if defined(__x86_64__)
#include <immintrin.h>

/* No CPU can predict where a number ends, so these two have no branch on it. */
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

/* For each byte, the places of its set bits, one in each byte. */
#define PLACE(bits, place)                                                                         \
    ((uint64_t)((bits) >> (place)&1) * (place)                                                     \
     << 8 * __builtin_popcount((bits) & ((1 << (place)) - 1)))
#define PLACES(bits)                                                                               \
    (PLACE(bits, 1) | PLACE(bits, 2) | PLACE(bits, 3) | PLACE(bits, 4) | PLACE(bits, 5) |          \
     PLACE(bits, 6) | PLACE(bits, 7))
#define PLACES_4(bits) PLACES(bits), PLACES((bits) + 1), PLACES((bits) + 2), PLACES((bits) + 3)
#define PLACES_16(bits)                                                                            \
    PLACES_4(bits), PLACES_4((bits) + 4), PLACES_4((bits) + 8), PLACES_4((bits) + 12)
#define PLACES_64(bits)                                                                            \
    PLACES_16(bits), PLACES_16((bits) + 16), PLACES_16((bits) + 32), PLACES_16((bits) + 48)
static const uint64_t places_of_bits[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
                                             PLACES_64(192)};

/* Appends those of 16 values whose bits are set in `wanted`. */
AVX2 static inline uint32_t *keep_lanes(__m256i values, unsigned wanted, uint32_t *next)
{
    __m256i places = _mm256_cvtepu8_epi16(_mm_set_epi64x((int64_t)places_of_bits[wanted >> 8],
                                                         (int64_t)places_of_bits[wanted & 255]));
    __m256i byte_places =
        _mm256_mullo_epi16(places, _mm256_set1_epi16(0x0202)) | _mm256_set1_epi16(0x0100);
    __m256i kept = _mm256_shuffle_epi8(values, byte_places);
    _mm256_storeu_si256((void *)next, _mm256_cvtepi16_epi32(_mm256_castsi256_si128(kept)));
    _mm256_storeu_si256((void *)(next + __builtin_popcount(wanted & 255)),
                        _mm256_cvtepi16_epi32(_mm256_extracti128_si256(kept, 1)));
    return next + __builtin_popcount(wanted);
}

/* In the lanes of `has_more`, puts five more bits below those of the values. */
AVX2 static inline __m256i shift_in(__m256i values, __m128i digits, __m128i has_more)
{
    __m256i longer = _mm256_slli_epi16(values, VALUE_BITS) |
                     _mm256_cvtepu8_epi16(digits & _mm_set1_epi8(VALUE_MASK));
    return _mm256_blendv_epi8(values, longer, _mm256_cvtepi8_epi16(has_more));
}

/* Each lane decodes the number of up to three bytes that would end in it. The mask's text has
 * MASK_TEXT_PADDING readable bytes after it. */
AVX2 static uint32_t *read_numbers_wide(struct mask_reader *reader, size_t size, uint32_t *next)
{
    const unsigned char *text = reader->mask->data;
    const __m128i zero = _mm_set1_epi8('0'), least_more = _mm_set1_epi8(MORE - 1);
    size_t at = reader->offset, end = at + size;
    __m128i before =
        at ? _mm_sub_epi8(_mm_loadu_si128((const void *)(text + at - sizeof before)), zero)
           : _mm_setzero_si128();
    unsigned invalid = 0;
    for (; at < end; at += sizeof before) {
        __m128i last = _mm_sub_epi8(_mm_loadu_si128((const void *)(text + at)), zero);
        __m128i second = _mm_alignr_epi8(last, before, 15),
                third = _mm_alignr_epi8(last, before, 14);
        __m128i has_two = _mm_cmpgt_epi8(second, least_more),
                has_three = has_two & _mm_cmpgt_epi8(third, least_more);
        __m128i has_four =
            has_three & _mm_cmpgt_epi8(_mm_alignr_epi8(last, before, 13), least_more);
        __m256i values = _mm256_srai_epi16(
            _mm256_slli_epi16(_mm256_cvtepu8_epi16(last), 16 - VALUE_BITS), 16 - VALUE_BITS);
        values = shift_in(shift_in(values, second, has_two), third, has_three);

        unsigned within = (1U << MIN(end - at, sizeof last)) - 1;
        unsigned ends = ~(unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(last, least_more)) & within;
        invalid |= (unsigned)_mm_movemask_epi8(last | _mm_add_epi8(last, last)) & within;
        uint32_t *first = next;
        next = keep_lanes(values, ends, next);
        for (unsigned longer = (unsigned)_mm_movemask_epi8(has_four) & ends; longer;
             longer &= longer - 1) {
            unsigned lane = _tzcnt_u32(longer);
            first[__builtin_popcount(ends & ((1U << lane) - 1))] =
                number_ending_at(reader, at + lane);
        }
        before = last;
    }
    reader->is_invalid |= invalid != 0;
    return next;
}

/* Joins the prefix sums of two halves, given each half's total in all its lanes. Only one addition
 * waits for `*carry`, since a shuffle across the halves is slow. */
AVX2 static inline __m256i join_halves(__m256i sums, __m256i totals, __m256i *carry)
{
    __m256i swapped = _mm256_permute2x128_si256(totals, totals, 1);
    sums = _mm256_add_epi32(sums, _mm256_blend_epi32(_mm256_setzero_si256(), swapped, 0xf0));
    sums = _mm256_add_epi32(sums, *carry);
    *carry = _mm256_add_epi32(*carry, _mm256_add_epi32(totals, swapped));
    return sums;
}

/* Two prefix sums: within each colour for the lengths, and over those for the edges. Returns how
 * many numbers it took, which is a multiple of 8. */
AVX2 static size_t add_up_wide(struct mask_reader *reader, const uint32_t *numbers, size_t count,
                               uint32_t *edges)
{
    __m256i last_pair = _mm256_set1_epi64x((int64_t)((uint64_t)reader->set << 32 | reader->clear));
    __m256i position = _mm256_set1_epi32((int)reader->position), signs = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i lengths = _mm256_loadu_si256((const void *)(numbers + i));
        lengths = _mm256_add_epi32(lengths, _mm256_slli_si256(lengths, 8));
        lengths = join_halves(lengths, _mm256_shuffle_epi32(lengths, 0xee), &last_pair);
        __m256i sums = _mm256_add_epi32(lengths, _mm256_slli_si256(lengths, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        sums = join_halves(sums, _mm256_shuffle_epi32(sums, 0xff), &position);
        signs |= lengths | sums;
        _mm256_storeu_si256((void *)(edges + i), sums);
    }
    reader->clear = (uint32_t)_mm256_extract_epi32(last_pair, 0);
    reader->set = (uint32_t)_mm256_extract_epi32(last_pair, 1);
    reader->position = (uint32_t)_mm256_extract_epi32(position, 0);
    reader->is_invalid |= _mm256_movemask_ps((__m256)signs) != 0;
    return i;
}
#else
#define read_numbers_wide read_numbers
#define add_up_wide(reader, numbers, count, edges) 0
#endif

static size_t decode_block(struct mask_reader *reader, uint32_t *edges)
{
    size_t size = MIN(reader->mask->count - reader->offset, MASK_BLOCK_BYTES);
    uint32_t numbers[MASK_BLOCK_BYTES + SLACK], *next = numbers + reader->has_waiting;
    numbers[0] = reader->waiting;
    next =
        cpu_has_avx2() ? read_numbers_wide(reader, size, next) : read_numbers(reader, size, next);
    size_t count = (size_t)(next - numbers);
    if (reader->offset == 0 && count > 2) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
        numbers[2] -= numbers[0]; /* the second clear run is given whole */
    }
    reader->offset += size;
    reader->has_waiting = count % 2;
    count -= reader->has_waiting;
    reader->waiting = reader->has_waiting ? numbers[count] : 0;
    size_t done = cpu_has_avx2() ? add_up_wide(reader, numbers, count, edges) : 0;
    add_up(reader, numbers + done, count - done, edges + done);
    reader->is_invalid |= reader->position > reader->mask->width * reader->mask->height;
    return count;
}

size_t mask_reader_next(struct mask_reader *reader, const uint32_t **edges)
{
    const struct shape *mask = reader->mask;
    if (reader->offset == mask->count || reader->is_invalid) {
        return 0;
    }
    if (mask->form == FORM_EDGES) {
        *edges = mask->data;
        return reader->offset = mask->count;
    }
    *edges = reader->edges;
    size_t count = decode_block(reader, reader->edges);
    return reader->is_invalid ? 0 : count;
}

int64_t mask_reader_pixels(const struct mask_reader *reader)
{
    const struct shape *mask = reader->mask;
    uint32_t last = reader->has_waiting ? reader->clear + reader->waiting : 0;
    bool is_cut =
        mask->count == 0 || (((const unsigned char *)mask->data)[mask->count - 1] - '0') & MORE;
    return reader->is_invalid || is_cut || last > INT32_MAX || reader->offset < mask->count
               ? -1
               : (int64_t)reader->position + last;
}
