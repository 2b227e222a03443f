#include "core/metrics/text/edit_distance.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "core/base/bits.h"
#include "core/base/hash.h"

enum {
    DIRECT_SYMBOLS = 256, /* a token of one character below this is its own symbol */
    WORD_BITS = 64
};

/* A text as code points, and then as symbols: numbers that are equal for equal tokens. */
struct tokenized_text {
    uint32_t *characters;
    size_t character_count, character_capacity;
    uint32_t *symbols;
    size_t symbol_count, symbol_capacity;
};

struct token_slot {
    const uint32_t *characters; /* NULL if the slot is free */
    size_t length;
};

struct edit_buffers {
    struct arena *arena;
    struct tokenized_text texts[2];
    /* A hash table of the tokens of both texts. A token's symbol is DIRECT_SYMBOLS plus its slot.
     */
    struct token_slot *slots;
    size_t slot_count, slot_capacity;
    uint64_t *positions; /* by symbol; all 0 between calls */
    size_t position_capacity;
    int8_t *carries;
    size_t carry_capacity;
};

struct edit_buffers *edit_buffers_create(struct arena *arena)
{
    struct edit_buffers *buffers = ARENA_NEW(arena, struct edit_buffers, 1);
    if (buffers) {
        buffers->arena = arena;
    }
    return buffers;
}

/* As Python's str.isspace(), which jiwer uses. */
static bool is_space(uint32_t character)
{
    if (character < 0x80) {
        return (character >= 0x1c && character <= ' ') || (character >= '\t' && character <= '\r');
    }
    return uc_is_property_white_space(character);
}

static size_t decode(struct text text, uint32_t *characters)
{
    const uint8_t *at = (const uint8_t *)text.data;
    size_t count = 0;
    for (size_t i = 0; i < text.size; count++) {
        if (at[i] < 0x80) {
            characters[count] = at[i++];
        } else {
            i += (size_t)u8_mbtouc(&characters[count], at + i, text.size - i);
        }
    }
    return count;
}

/* `text->characters` has room for the result, since no character's lower case has more code points
 * than the character has bytes. */
static bool lower_case(struct tokenized_text *text, bool is_ascii)
{
    if (is_ascii) {
        for (size_t i = 0; i < text->character_count; i++) {
            text->characters[i] = (uint32_t)ascii_lower((char)text->characters[i]);
        }
        return true;
    }
    uint32_t *lowered = u32_tolower(text->characters, text->character_count, NULL, NULL, NULL,
                                    &text->character_count);
    if (!lowered) {
        return false;
    }
    memcpy(text->characters, lowered, text->character_count * sizeof *lowered);
    free(lowered);
    return true;
}

static void remove_punctuation(struct tokenized_text *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->character_count; i++) {
        uint32_t character = text->characters[i];
        text->characters[kept] = character;
        kept += (character >= 'a' && character <= 'z') ||
                !uc_is_general_category_withtable(character, UC_CATEGORY_MASK_P);
    }
    text->character_count = kept;
}

static void strip_spaces(struct tokenized_text *text)
{
    size_t first = 0, end = text->character_count;
    while (first < end && is_space(text->characters[first])) {
        first++;
    }
    while (first < end && is_space(text->characters[end - 1])) {
        end--;
    }
    text->character_count = end - first;
    if (first > 0) {
        memmove(text->characters, text->characters + first,
                (end - first) * sizeof *text->characters);
    }
}

static bool read_characters(struct arena *arena, struct text source, unsigned normalization,
                            struct tokenized_text *text)
{
    if (!ARRAY_RESERVE(arena, text->characters, text->character_capacity, source.size + 1) ||
        !ARRAY_RESERVE(arena, text->symbols, text->symbol_capacity, source.size + 1)) {
        return false;
    }
    text->character_count = decode(source, text->characters);
    if ((normalization & NORMALIZE_CASE) &&
        !lower_case(text, text->character_count == source.size)) {
        return false;
    }
    if (normalization & NORMALIZE_PUNCTUATION) {
        remove_punctuation(text);
    }
    strip_spaces(text);
    return true;
}

/* The length of the gap between words that starts at `at`, or 0. jiwer splits at a space or at a
 * run of white space, but not at a lone tab or line break. */
static size_t gap_at(const struct tokenized_text *text, size_t at)
{
    size_t end = at;
    while (end < text->character_count && is_space(text->characters[end])) {
        end++;
    }
    return end - at > 1 || text->characters[at] == ' ' ? end - at : 0;
}

static uint32_t symbol_of(struct edit_buffers *buffers, const uint32_t *characters, size_t length)
{
    if (length == 1 && characters[0] < DIRECT_SYMBOLS) {
        return characters[0];
    }
    size_t size = length * sizeof *characters, mask = buffers->slot_count - 1;
    size_t index = hash_text((struct text){(const char *)characters, size}, 0) & mask;
    struct token_slot *slots = buffers->slots;
    while (slots[index].characters && (slots[index].length != length ||
                                       memcmp(slots[index].characters, characters, size) != 0)) {
        index = (index + 1) & mask;
    }
    slots[index] = (struct token_slot){characters, length};
    return (uint32_t)(DIRECT_SYMBOLS + index);
}

/* Removes the gaps between words, and leaves the length of each word in `symbols`. */
static void split_words(struct tokenized_text *text)
{
    size_t kept = 0, start = 0;
    text->symbol_count = 0;
    for (size_t at = 0; at < text->character_count;) {
        uint32_t character = text->characters[at];
        size_t gap = character > ' ' && character < 0x80 ? 0 : gap_at(text, at);
        if (gap == 0) {
            text->characters[kept++] = character;
            at++;
        } else {
            text->symbols[text->symbol_count++] = (uint32_t)(kept - start);
            start = kept;
            at += gap;
        }
    }
    if (kept > start) {
        text->symbols[text->symbol_count++] = (uint32_t)(kept - start);
    }
}

static bool find_symbols(struct edit_buffers *buffers, enum text_token token, struct error *error)
{
    size_t total = 0;
    for (struct tokenized_text *text = buffers->texts; text < buffers->texts + 2; text++) {
        text->symbol_count = text->character_count;
        if (token == TOKEN_WORD) {
            split_words(text);
        }
        if (text->symbol_count > TEXT_TOKEN_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT, "a text in this row has %zu %s; the limit is %d",
                           text->symbol_count, token == TOKEN_WORD ? "words" : "characters",
                           TEXT_TOKEN_LIMIT);
        }
        total += text->symbol_count;
    }
    buffers->slot_count = (size_t)1 << bit_length(total + total / 2);
    if (!ARRAY_RESERVE(buffers->arena, buffers->slots, buffers->slot_capacity,
                       buffers->slot_count) ||
        !ARRAY_RESERVE(buffers->arena, buffers->positions, buffers->position_capacity,
                       DIRECT_SYMBOLS + buffers->slot_count) ||
        !ARRAY_RESERVE(buffers->arena, buffers->carries, buffers->carry_capacity, total + 1)) {
        return FAIL_MEMORY(error);
    }
    memset(buffers->slots, 0, buffers->slot_count * sizeof *buffers->slots);
    for (struct tokenized_text *text = buffers->texts; text < buffers->texts + 2; text++) {
        const uint32_t *at = text->characters;
        for (size_t i = 0; i < text->symbol_count; i++) {
            size_t length = token == TOKEN_WORD ? text->symbols[i] : 1;
            text->symbols[i] = symbol_of(buffers, at, length);
            at += length;
        }
    }
    return true;
}

/* Advances the distance matrix by up to 64 rows, with the bit-vector algorithm of Myers (1999).
 * `carries` holds the differences between neighbouring cells in the last row so far. */
static void advance_rows(uint64_t *positions, const uint32_t *rows, size_t row_count,
                         const uint32_t *columns, size_t column_count, int8_t *restrict carries)
{
    for (size_t i = 0; i < row_count; i++) {
        positions[rows[i]] |= UINT64_C(1) << i;
    }
    uint64_t up = UINT64_MAX, down = 0; /* where the column rises by 1, and where it falls */
    size_t last = (row_count - 1) % WORD_BITS;
    for (size_t j = 0; j < column_count; j++) {
        uint64_t carry_up = carries[j] > 0, carry_down = carries[j] < 0;
        uint64_t equal = positions[columns[j]], vertical = equal | down;
        equal |= carry_down;
        uint64_t horizontal = (((equal & up) + up) ^ up) | equal;
        uint64_t across_up = down | ~(horizontal | up), across_down = up & horizontal;
        carries[j] = (int8_t)((int)(across_up >> last & 1) - (int)(across_down >> last & 1));
        across_up = across_up << 1 | carry_up;
        across_down = across_down << 1 | carry_down;
        up = across_down | ~(vertical | across_up);
        down = across_up & vertical;
    }
    for (size_t i = 0; i < row_count; i++) {
        positions[rows[i]] = 0;
    }
}

static size_t count_edits(const struct edit_buffers *buffers)
{
    const uint32_t *rows = buffers->texts[0].symbols, *columns = buffers->texts[1].symbols;
    size_t row_count = buffers->texts[0].symbol_count,
           column_count = buffers->texts[1].symbol_count;
    for (; row_count > 0 && column_count > 0 && *rows == *columns; row_count--, column_count--) {
        rows++;
        columns++;
    }
    while (row_count > 0 && column_count > 0 && rows[row_count - 1] == columns[column_count - 1]) {
        row_count--;
        column_count--;
    }
    memset(buffers->carries, 1, column_count);
    for (size_t first = 0; first < row_count; first += WORD_BITS) {
        advance_rows(buffers->positions, rows + first, MIN(row_count - first, WORD_BITS), columns,
                     column_count, buffers->carries);
    }
    int64_t edits = (int64_t)row_count;
    for (size_t j = 0; j < column_count; j++) {
        edits += buffers->carries[j];
    }
    return (size_t)edits;
}

bool edit_distance(struct edit_buffers *buffers, struct text reference, struct text hypothesis,
                   enum text_token token, unsigned normalization, struct edit_count *count,
                   struct error *error)
{
    struct tokenized_text *texts = buffers->texts;
    if (!read_characters(buffers->arena, reference, normalization, &texts[0]) ||
        !read_characters(buffers->arena, hypothesis, normalization, &texts[1])) {
        return FAIL_MEMORY(error);
    }
    if (token == TOKEN_WHOLE_TEXT) {
        *count = (struct edit_count){u32_cmp2(texts[0].characters, texts[0].character_count,
                                              texts[1].characters, texts[1].character_count) != 0,
                                     texts[0].character_count > 0};
        return true;
    }
    if (!find_symbols(buffers, token, error)) {
        return false;
    }
    *count = (struct edit_count){count_edits(buffers), texts[0].symbol_count};
    return true;
}
