#include "core/images/noise.h"

#include <math.h>

#include "core/base/cpu.h"

enum {
    DRAWS_PER_WORD = 4
};

static size_t words_for(size_t count)
{
    return (count + DRAWS_PER_WORD - 1) / DRAWS_PER_WORD;
}

uint16_t *noise_row_create(struct arena *arena, size_t count)
{
    return ARENA_NEW(arena, uint16_t, words_for(count) * DRAWS_PER_WORD);
}

VECTORISED void noise_row(uint64_t seed, int y, uint16_t *draws, size_t count)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "draws are a word's low bits first");
    for (size_t i = 0; i < words_for(count); i++) {
        uint64_t word = noise_at(seed, ((uint64_t)y << 32) + i);
        __builtin_memcpy(draws + i * DRAWS_PER_WORD, &word, sizeof word);
    }
}

const int16_t *noise_normal_table(struct arena *arena, double sigma)
{
    int16_t *table = ARENA_NEW(arena, int16_t, NOISE_DRAWS);
    if (!table) {
        return NULL;
    }
    /* No draw is rare enough to lie five deviations out. */
    long filled = 0;
    for (int value = (int)(-5 * sigma) - 1; filled < NOISE_DRAWS; value++) {
        long below_next = lround(NOISE_DRAWS * 0.5 * erfc(-(value + 1) / (sigma * M_SQRT2)));
        for (; filled < below_next; filled++) {
            table[filled] = (int16_t)value;
        }
    }
    return table;
}
