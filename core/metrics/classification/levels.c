#include "core/metrics/classification/levels.h"

#include "core/base/bits.h"
#include "core/base/cpu.h"
#include "core/base/sort.h"

enum {
    SPAN_BITS_LIMIT = 14,
    SAMPLE_STEP = 8,      /* every so many levels show how crowded a span is */
    CELLS_PER_SAMPLE = 4, /* so a cell has two levels on average, and rarely eight */
    LEVELS_PER_TASK = 64 * BLOCK_ROWS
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
        uint64_t key = keys[i] < least ? least : keys[i];
        uint64_t offset = (key > greatest ? greatest : key) - least;
        places[i] = offset >> shift << 32 | offset << (64 - shift) >> 32;
    }
}

/* Cells never decrease as keys rise, which is all that the search relies on. */
static void find_cells(const struct levels *levels, const uint64_t *keys, size_t count,
                       uint32_t *cells)
{
    const uint32_t *first_cell = levels->first_cell_of_span;
    uint64_t places[BLOCK_ROWS];
    find_spans(levels, keys, count, places);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *span = first_cell + (places[i] >> 32);
        cells[i] = span[0] + (uint32_t)((places[i] & UINT32_MAX) * (span[1] - span[0]) >> 32);
    }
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
    span_bits = span_bits < SPAN_BITS_LIMIT ? span_bits : SPAN_BITS_LIMIT;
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
    levels->first_cell_of_span = first_cell;
    return first_cell[span_count];
}

struct indexing {
    const struct levels *levels;
    uint32_t *first_level;
};

/* Fills the cells after that of the level before the task's, up to that of its own last level. */
static bool index_levels(void *data, size_t task, size_t lane, struct error *error)
{
    (void)lane;
    (void)error;
    const struct indexing *indexing = data;
    const struct levels *levels = indexing->levels;
    uint32_t *first_level = indexing->first_level;
    size_t start = task * LEVELS_PER_TASK;
    size_t end = start + LEVELS_PER_TASK < levels->count ? start + LEVELS_PER_TASK : levels->count;
    uint32_t cells[BLOCK_ROWS];
    find_cells(levels, levels->keys + (start ? start - 1 : 0), 1, cells);
    uint32_t before = cells[0];
    find_cells(levels, levels->keys + end - 1, 1, cells);
    uint32_t last = cells[0];
    for (size_t level = start; level < end; level += BLOCK_ROWS) {
        size_t count = end - level < BLOCK_ROWS ? end - level : BLOCK_ROWS;
        find_cells(levels, levels->keys + level, count, cells);
        for (size_t i = 0; i < count && cells[i] < last; i++) {
            first_level[cells[i] + 1] = (uint32_t)(level + i + 1);
        }
    }
    uint32_t level = (uint32_t)start;
    for (uint32_t cell = before + 1; cell <= last; cell++) {
        level = first_level[cell] > level ? first_level[cell] : level;
        first_level[cell] = level;
    }
    return true;
}

bool levels_build(const struct work *work, uint64_t *keys, size_t count, struct levels *levels,
                  struct error *error)
{
    if (!sort_keys(work, keys, count, error)) {
        return false;
    }
    *levels = (struct levels){.keys = keys, .count = count_distinct(keys, count)};
    if (levels->count < count) {
        uint32_t *repeats = ARENA_NEW(work->arena, uint32_t, levels->count);
        if (!repeats) {
            return FAIL_MEMORY(error);
        }
        drop_repeats(keys, count, repeats);
        levels->repeats = repeats;
    }
    for (size_t i = 0; i < LEVELS_PADDING; i++) {
        keys[levels->count + i] = UINT64_MAX;
    }
    size_t cell_count = lay_out_spans(work->arena, levels);
    uint32_t *first_level = cell_count ? ARENA_NEW(work->arena, uint32_t, cell_count) : NULL;
    if (!first_level) {
        return FAIL_MEMORY(error);
    }
    levels->first_level_of_cell = first_level;
    return work_each(work, (levels->count + LEVELS_PER_TASK - 1) / LEVELS_PER_TASK, index_levels,
                     &(struct indexing){levels, first_level}, error);
}

/* The first level after `passed` that is not below the key, by doubling steps and then halving. */
static size_t search_crowded_cell(const struct levels *levels, size_t passed, uint64_t key)
{
    size_t step = LEVELS_PADDING;
    while (passed + step < levels->count && levels->keys[passed + step] < key) {
        passed += step;
        step *= 2;
    }
    for (step /= 2; step > 0; step /= 2) {
        size_t probe = passed + step < levels->count ? passed + step : levels->count;
        passed = levels->keys[probe] < key ? probe : passed;
    }
    return passed + 1;
}

/* Each stage takes all the keys one short step, so that their waits for memory overlap. */
void levels_find(const struct levels *levels, const uint64_t *keys, size_t count,
                 uint32_t *restrict slots)
{
    const uint64_t *sorted = levels->keys;
    const uint32_t *first_level = levels->first_level_of_cell;
    uint32_t at_levels = (uint32_t)levels_slot_at(levels, 0);
    find_cells(levels, keys, count, slots);
    for (size_t i = 0; i < count; i++) {
        slots[i] = first_level[slots[i]];
        __builtin_prefetch(sorted + slots[i]);
        __builtin_prefetch(sorted + slots[i] + 3);
    }
    for (size_t i = 0; i < count; i++) {
        size_t level = slots[i];
        level += (size_t)(sorted[level + 3] < keys[i]) * 4;
        level += (size_t)(sorted[level + 1] < keys[i]) * 2;
        level += sorted[level] < keys[i];
        if (sorted[level] < keys[i]) {
            level = search_crowded_cell(levels, level, keys[i]);
        }
        slots[i] = (uint32_t)level + (at_levels & -(uint32_t)(sorted[level] == keys[i]));
    }
}
