#include "core/metrics/classification/levels.h"

#include <sys/param.h>

#include "core/base/bits.h"
#include "core/base/cpu.h"
#include "core/base/sort.h"

enum {
    SPAN_BITS_LIMIT = 14,
    SAMPLE_STEP = 8,      /* every so many levels show how crowded a span is */
    CELLS_PER_SAMPLE = 4, /* so a cell has two levels on average, and rarely eight */
    NOTCH_BITS = 5,
    SPANS_PER_TASK = 64
};

VECTORISED void levels_keys_of_scores(const double *scores, size_t count, uint64_t *keys)
{
    for (size_t i = 0; i < count; i++) {
        keys[i] = ~sort_key_of_number(scores[i]);
    }
}

/* Each key's span in the upper half, and the share of the span below it in the lower. */
VECTORISED static void find_spans(const struct levels *levels, const uint64_t *restrict keys,
                                  size_t count, uint64_t *restrict places)
{
    uint64_t least = levels->keys[0], greatest = levels->keys[levels->count - 1];
    unsigned shift = levels->span_shift;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = MAX(least, keys[i]);
        uint64_t offset = MIN(greatest, key) - least;
        places[i] = offset >> shift << 32 | offset << (64 - shift) >> 32;
    }
}

/* Each key's cell, followed by its notch. These never decrease as keys rise, which is all that the
 * search relies on. */
static void find_notches(const struct levels *levels, const uint64_t *keys, size_t count,
                         uint64_t *restrict places)
{
    const uint32_t *first_cell = levels->first_cell_of_span;
    find_spans(levels, keys, count, places);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *span = first_cell + (places[i] >> 32);
        places[i] = (((uint64_t)span[0] << 32) + (places[i] & UINT32_MAX) * (span[1] - span[0])) >>
                    (32 - NOTCH_BITS);
        __builtin_prefetch(levels->cells + (places[i] >> NOTCH_BITS));
    }
}

static uint32_t notch_of(uint64_t place)
{
    return UINT32_C(1) << place % (1 << NOTCH_BITS);
}

VECTORISED static size_t count_distinct(const uint64_t *keys, size_t count)
{
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        distinct += keys[i] != keys[i - 1];
    }
    return distinct;
}

static void drop_repeats(uint64_t *keys, size_t count, uint32_t *repeats)
{
    size_t level = 0;
    uint64_t previous = keys[0];
    uint32_t run = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        bool is_new = key != previous;
        level += is_new;
        run = (run & ((uint32_t)is_new - 1)) + 1;
        keys[level] = previous = key;
        repeats[level] = run;
    }
}

/* Returns the number of cells, or 0 when memory is short. */
static size_t lay_out_spans(struct arena *arena, struct levels *levels)
{
    const uint64_t *keys = levels->keys;
    uint64_t range = keys[levels->count - 1] - keys[0];
    unsigned span_bits = bit_length(levels->count);
    span_bits = MIN(span_bits, SPAN_BITS_LIMIT);
    levels->span_shift = bit_length(range) > span_bits ? bit_length(range) - span_bits : 1;
    size_t span_count = (size_t)(range >> levels->span_shift) + 1;
    uint32_t *first_cell = ARENA_NEW(arena, uint32_t, span_count + 1);
    if (!first_cell) {
        return 0;
    }
    for (size_t level = 0; level < levels->count; level += SAMPLE_STEP) {
        first_cell[((keys[level] - keys[0]) >> levels->span_shift) + 1] += CELLS_PER_SAMPLE;
    }
    for (size_t span = 0; span < span_count; span++) {
        first_cell[span + 1] += first_cell[span] + 1;
    }
    levels->span_count = span_count;
    levels->first_cell_of_span = first_cell;
    return first_cell[span_count];
}

/* The first level after `passed` that is not below the key, by doubling steps and then halving. */
static size_t search_after(const struct levels *levels, size_t passed, uint64_t key)
{
    size_t step = LEVELS_PADDING;
    while (passed + step < levels->count && levels->keys[passed + step] < key) {
        passed += step;
        step *= 2;
    }
    for (step /= 2; step > 0; step /= 2) {
        size_t probe = MIN(passed + step, levels->count);
        passed = levels->keys[probe] < key ? probe : passed;
    }
    return passed + 1;
}

static size_t first_level_of_span(const struct levels *levels, size_t span)
{
    if (span == 0 || span == levels->span_count) {
        return span ? levels->count : 0;
    }
    return search_after(levels, 0, levels->keys[0] + ((uint64_t)span << levels->span_shift));
}

static bool index_spans(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct levels *levels = data;
    struct level_cell *cells = levels->cells;
    size_t start = first_level_of_span(levels, range.first),
           end = first_level_of_span(levels, range.end);
    uint64_t places[BLOCK_ROWS], previous = UINT64_MAX;
    struct level_cell filling = {0}; /* with the number of its levels, for now */
    for (size_t level = start; level < end; level += BLOCK_ROWS) {
        size_t count = MIN(end - level, BLOCK_ROWS);
        find_notches(levels, levels->keys + level, count, places);
        for (size_t i = 0; i < count; previous = places[i++]) {
            uint32_t same_cell = -(uint32_t)(places[i] >> NOTCH_BITS == previous >> NOTCH_BITS);
            filling.first_level = (filling.first_level & same_cell) + 1;
            filling.notches = (filling.notches & same_cell) | notch_of(places[i]) |
                              -(uint32_t)(places[i] == previous);
            cells[places[i] >> NOTCH_BITS] = filling;
        }
    }
    for (size_t cell = levels->first_cell_of_span[range.first],
                last = levels->first_cell_of_span[range.end];
         cell < last; cell++) {
        size_t count = cells[cell].first_level;
        cells[cell].first_level = (uint32_t)start;
        start += count;
    }
    return true;
}

bool levels_build(const struct context *context, uint64_t *keys, size_t count,
                  struct levels *levels, struct error *error)
{
    if (!sort_keys(context, keys, count, error)) {
        return false;
    }
    *levels = (struct levels){.keys = keys, .count = count_distinct(keys, count)};
    if (levels->count < count) {
        uint32_t *repeats = ARENA_NEW(context->arena, uint32_t, levels->count);
        if (!repeats) {
            return FAIL_MEMORY(error);
        }
        drop_repeats(keys, count, repeats);
        levels->repeats = repeats;
    }
    for (size_t i = 0; i < LEVELS_PADDING; i++) {
        keys[levels->count + i] = UINT64_MAX;
    }
    size_t cell_count = lay_out_spans(context->arena, levels);
    levels->cells = cell_count ? ARENA_NEW(context->arena, struct level_cell, cell_count) : NULL;
    if (!levels->cells) {
        return FAIL_MEMORY(error);
    }
    return parallel_for_ranges(context, levels->span_count, SPANS_PER_TASK, index_spans, levels,
                               error);
}

/* Places each key that its cell alone can, and lists the others, which get the cell's first level.
 * Returns how many those are. */
VECTORISED static size_t place_by_notches(const struct levels *levels, const uint64_t *keys,
                                          size_t count, uint32_t *restrict slots,
                                          uint32_t *restrict unsure)
{
    uint64_t places[BLOCK_ROWS];
    const struct level_cell *cells = levels->cells;
    find_notches(levels, keys, count, places);
    size_t unsure_count = 0;
    for (size_t start = 0; start < count; start += 64) {
        uint64_t marks = 0;
        for (size_t i = count - start < 64 ? count : start + 64; i-- > start;) {
            struct level_cell cell = cells[places[i] >> NOTCH_BITS];
            uint32_t notch = notch_of(places[i]);
            slots[i] = cell.first_level + (uint32_t)__builtin_popcount(cell.notches & (notch - 1));
            marks = 2 * marks + ((cell.notches & notch) != 0);
        }
        for (; marks; marks &= marks - 1) {
            size_t i = start + (size_t)__builtin_ctzll(marks);
            slots[i] = cells[places[i] >> NOTCH_BITS].first_level;
            unsure[unsure_count++] = (uint32_t)i;
            __builtin_prefetch(levels->keys + slots[i]);
            __builtin_prefetch(levels->keys + slots[i] + 3);
        }
    }
    return unsure_count;
}

/* Each loop takes all the keys one short step, so that their waits for memory overlap. */
void levels_find(const struct levels *levels, const uint64_t *keys, size_t count, uint32_t *slots)
{
    const uint64_t *sorted = levels->keys;
    uint32_t at_levels = (uint32_t)levels_slot_at(levels, 0);
    uint32_t unsure[BLOCK_ROWS];
    size_t unsure_count = place_by_notches(levels, keys, count, slots, unsure);
    for (size_t i = 0; i < unsure_count; i++) {
        uint64_t key = keys[unsure[i]];
        size_t level = slots[unsure[i]];
        level += (size_t)(sorted[level + 3] < key) * 4;
        level += (size_t)(sorted[level + 1] < key) * 2;
        level += sorted[level] < key;
        if (sorted[level] < key) {
            level = search_after(levels, level, key);
        }
        slots[unsure[i]] = (uint32_t)level + (at_levels & -(uint32_t)(sorted[level] == key));
    }
}
