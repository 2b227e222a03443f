/* Decodes COCO's compressed text for run lengths.
 *
 * Each byte, less '0', holds five bits of a signed number, lowest first, and a sixth that says that
 * more follow. The numbers are lengths of clear and set runs in turn; from the fourth on, they are
 * the change from the last run of the same colour. No CPU can predict where a number ends, so the
 * text goes through three loops that have no such branch, the first of them in vectors. */
#include "core/base/cpu.h"
#include "core/data/shapes/mask.h"

enum {
    MORE = 32,
    VALUE_BITS = 5,
    VALUE_MASK = 31,
    SIGN = 16,
    SHORT_BYTES = 3, /* a number of up to so many fits in 16 bits */
    LONG_NUMBER = INT16_MIN,
    NUMBER_BYTE_LIMIT = 7,
    LANES = 16
};

void mask_reader_start(struct mask_reader *reader, const struct shape *mask)
{
    memset(reader, 0, offsetof(struct mask_reader, edges));
    reader->mask = mask;
}

/* The number whose last byte is at `at`. */
static int64_t long_number(struct mask_reader *reader, size_t at)
{
    const unsigned char *text = reader->mask->data;
    int64_t value = (((text[at] - '0') & VALUE_MASK) ^ SIGN) - SIGN;
    for (size_t size = 1; at-- > 0 && (text[at] - '0') & MORE; size++) {
        if (size == NUMBER_BYTE_LIMIT) {
            reader->is_invalid = true;
            break;
        }
        value = value * (1 << VALUE_BITS) + ((text[at] - '0') & VALUE_MASK);
    }
    return value;
}

typedef uint8_t text_vector __attribute__((vector_size(LANES), aligned(1), may_alias));
typedef int16_t number_vector __attribute__((vector_size(2 * LANES), may_alias));

#define LOAD_DIGITS(at) (__builtin_convertvector(*(const text_vector *)(at), number_vector) - '0')

/* For each byte, the number that ends there if one does. `text` starts SHORT_BYTES earlier. Returns
 * whether all the bytes are among the 64 in use. */
static inline __attribute__((always_inline)) bool
decode_bytes(const unsigned char *text, size_t size, number_vector *values, number_vector *ends)
{
    number_vector all = {0};
    for (size_t i = 0; i < size; i += LANES) {
        number_vector last = LOAD_DIGITS(text + i + 3), second = LOAD_DIGITS(text + i + 2),
                      third = LOAD_DIGITS(text + i + 1);
        number_vector has_two = second >= MORE, has_three = has_two & (third >= MORE);
        number_vector is_last = last < MORE,
                      is_long = has_three & (LOAD_DIGITS(text + i) >= MORE) & is_last;
        number_vector value = ((last & VALUE_MASK) ^ SIGN) - SIGN;
        value += (value * VALUE_MASK + (second & VALUE_MASK)) & has_two;
        value += (value * VALUE_MASK + (third & VALUE_MASK)) & has_three;
        *values++ = (value & ~is_long) | (is_long & LONG_NUMBER);
        *ends++ = -is_last;
        all |= last;
    }
    int16_t bits = 0;
    for (size_t i = 0; i < LANES; i++) {
        bits |= all[i];
    }
    return bits >= 0 && bits < 2 * MORE;
}

/* Inlined, a copy of a bounded size would become a `rep movs`, which is slow to start. */
__attribute__((noinline)) static void copy_bytes(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

/* Turns pairs of numbers into edges, and returns how many there are. */
static inline __attribute__((always_inline)) size_t add_up(struct mask_reader *reader,
                                                           const int64_t *numbers, size_t count)
{
    int64_t clear = reader->clear, set = reader->set, position = reader->position, signs = 0;
#pragma GCC unroll 4
    for (size_t pair = 0; pair < count / 2; pair++) {
        clear += numbers[2 * pair];
        set += numbers[2 * pair + 1];
        signs |= clear | set;
        reader->edges[2 * pair] = (uint32_t)(position += clear);
        reader->edges[2 * pair + 1] = (uint32_t)(position += set);
    }
    reader->clear = clear;
    reader->set = set;
    reader->position = position;
    reader->is_invalid |=
        signs < 0 || position > (int64_t)reader->mask->width * reader->mask->height;
    return count / 2 * 2;
}

/* Appends the numbers that end in one vector of bytes, the first of which is at `offset`. */
static inline __attribute__((always_inline)) int64_t *
append_numbers(struct mask_reader *reader, size_t offset, const number_vector *values,
               const number_vector *ends, int64_t *next)
{
    const int16_t *value = (const int16_t *)values;
    const uint16_t *end = (const uint16_t *)ends;
    number_vector is_long = *values == LONG_NUMBER;
    uint64_t words[sizeof is_long / sizeof(uint64_t)];
    memcpy(words, &is_long, sizeof words);
    if (words[0] | words[1] | words[2] | words[3]) {
        for (size_t i = 0; i < LANES; next += end[i++]) {
            *next = value[i] == LONG_NUMBER ? long_number(reader, offset + i) : value[i];
        }
        return next;
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++) {
        *next = value[i];
        next += end[i];
    }
    return next;
}

VECTORISED static size_t decode_block(struct mask_reader *reader)
{
    const unsigned char *whole = reader->mask->data;
    size_t offset = reader->offset, size = MIN(reader->mask->count - offset, MASK_BLOCK_BYTES);
    /* A copy has room to look back, and fills the last vector. */
    unsigned char text[SHORT_BYTES + MASK_BLOCK_BYTES + LANES];
    number_vector values[MASK_BLOCK_BYTES / LANES], ends[MASK_BLOCK_BYTES / LANES];
    size_t before = MIN(offset, SHORT_BYTES);
    memset(text, '0', SHORT_BYTES);
    copy_bytes(text + SHORT_BYTES - before, whole + offset - before, before + size);
    memset(text + SHORT_BYTES + size, '0' + MORE, LANES);
    reader->is_invalid |= !decode_bytes(text, size, values, ends);

    int64_t numbers[MASK_BLOCK_BYTES + 2], *next = numbers + reader->has_waiting;
    numbers[0] = reader->waiting;
    for (size_t i = 0; i * LANES < size; i++) {
        next = append_numbers(reader, offset + i * LANES, &values[i], &ends[i], next);
    }
    size_t count = (size_t)(next - numbers);
    if (offset == 0 && count > 2) {
        numbers[2] -= numbers[0]; /* the second clear run is given whole */
    }
    reader->offset += size;
    reader->has_waiting = count % 2;
    reader->waiting = count % 2 ? numbers[count - 1] : 0;
    return add_up(reader, numbers, count);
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
    size_t count = decode_block(reader);
    return reader->is_invalid ? 0 : count;
}

int64_t mask_reader_pixels(const struct mask_reader *reader)
{
    const struct shape *mask = reader->mask;
    int64_t last = reader->has_waiting ? reader->clear + reader->waiting : 0;
    bool is_cut =
        mask->count == 0 || (((const unsigned char *)mask->data)[mask->count - 1] - '0') & MORE;
    return reader->is_invalid || is_cut || last < 0 || reader->offset < mask->count
               ? -1
               : reader->position + last;
}
