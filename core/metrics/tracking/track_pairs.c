#include "core/metrics/tracking/track_pairs.h"

enum {
    PAIRS_IN_CACHE = 1 << 17,
    LOOKAHEAD = 16
};

static uint64_t key_of(struct edge overlap)
{
    return (uint64_t)overlap.row << 32 | overlap.column;
}

bool track_pairs_find(struct track_pairs *pairs, const struct edge *overlaps, size_t count,
                      uint32_t *numbers)
{
    struct numbering *known = &pairs->numbers;
    for (size_t i = 0; i < count; i++) {
        if (known->count > PAIRS_IN_CACHE && i + LOOKAHEAD < count) {
            __builtin_prefetch(known->slots +
                               numbering_home(known, key_of(overlaps[i + LOOKAHEAD])));
        }
        numbers[i] = numbering_add(known, key_of(overlaps[i]));
        if (numbers[i] == NUMBERING_NONE) {
            return false;
        }
    }
    return arena_grow(known->arena, &pairs->sums, &pairs->capacity, known->count,
                      sizeof *pairs->sums);
}
