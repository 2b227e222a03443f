#include "core/metrics/classification/threshold_index.h"

#include <sys/param.h>

#include "core/base/bits.h"
#include "core/base/cpu.h"
#include "core/base/sort.h"

enum {
    SPAN_BITS_LIMIT = 14,
    SAMPLE_STEP = 8,      /* every so many thresholds show how crowded a span is */
    CELLS_PER_SAMPLE = 4, /* so a cell has two thresholds on average, and rarely eight */
    BUCKET_BITS = 5,
    SPANS_PER_TASK = 64
};

VECTORISED void threshold_keys_of_scores(const double *scores, size_t count, uint64_t *keys)
{
    for (size_t i = 0; i < count; i++) {
        keys[i] = ~sort_key_of_number(scores[i]);
    }
}

/* Each key's span in the upper half, and the share of the span below it in the lower. */
VECTORISED static void find_spans(const struct threshold_index *thresholds,
                                  const uint64_t *restrict keys, size_t count,
                                  uint64_t *restrict places)
{
    uint64_t least = thresholds->keys[0], greatest = thresholds->keys[thresholds->count - 1];
    unsigned shift = thresholds->span_shift;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = MAX(least, keys[i]);
        uint64_t offset = MIN(greatest, key) - least;
        places[i] = offset >> shift << 32 | offset << (64 - shift) >> 32;
    }
}

/* Each key's cell, followed by its bucket. These never decrease as keys rise, which is all that the
 * search relies on. */
static void find_buckets(const struct threshold_index *thresholds, const uint64_t *keys,
                         size_t count, uint64_t *restrict places)
{
    const uint32_t *first_cell = thresholds->first_cell_of_span;
    find_spans(thresholds, keys, count, places);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *span = first_cell + (places[i] >> 32);
        places[i] = (((uint64_t)span[0] << 32) + (places[i] & UINT32_MAX) * (span[1] - span[0])) >>
                    (32 - BUCKET_BITS);
        __builtin_prefetch(thresholds->cells + (places[i] >> BUCKET_BITS));
    }
}

static uint32_t bucket_of(uint64_t place)
{
    return UINT32_C(1) << place % (1 << BUCKET_BITS);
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
    size_t threshold = 0;
    uint64_t previous = keys[0];
    uint32_t run = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        bool is_new = key != previous;
        threshold += is_new;
        run = (run & ((uint32_t)is_new - 1)) + 1;
        keys[threshold] = previous = key;
        repeats[threshold] = run;
    }
}

/* Returns the number of cells, or 0 when memory is short. */
static size_t lay_out_spans(struct arena *arena, struct threshold_index *thresholds)
{
    const uint64_t *keys = thresholds->keys;
    uint64_t range = keys[thresholds->count - 1] - keys[0];
    unsigned span_bits = bit_length(thresholds->count);
    span_bits = MIN(span_bits, SPAN_BITS_LIMIT);
    thresholds->span_shift = bit_length(range) > span_bits ? bit_length(range) - span_bits : 1;
    size_t span_count = (size_t)(range >> thresholds->span_shift) + 1;
    uint32_t *first_cell = ARENA_NEW(arena, uint32_t, span_count + 1);
    if (!first_cell) {
        return 0;
    }
    for (size_t threshold = 0; threshold < thresholds->count; threshold += SAMPLE_STEP) {
        first_cell[((keys[threshold] - keys[0]) >> thresholds->span_shift) + 1] += CELLS_PER_SAMPLE;
    }
    for (size_t span = 0; span < span_count; span++) {
        first_cell[span + 1] += first_cell[span] + 1;
    }
    thresholds->span_count = span_count;
    thresholds->first_cell_of_span = first_cell;
    return first_cell[span_count];
}

/* The first threshold after `passed` that is not below the key, by doubling steps and then halving.
 */
static size_t search_after(const struct threshold_index *thresholds, size_t passed, uint64_t key)
{
    size_t step = THRESHOLD_PADDING;
    while (passed + step < thresholds->count && thresholds->keys[passed + step] < key) {
        passed += step;
        step *= 2;
    }
    for (step /= 2; step > 0; step /= 2) {
        size_t probe = MIN(passed + step, thresholds->count);
        passed = thresholds->keys[probe] < key ? probe : passed;
    }
    return passed + 1;
}

static size_t first_threshold_of_span(const struct threshold_index *thresholds, size_t span)
{
    if (span == 0 || span == thresholds->span_count) {
        return span ? thresholds->count : 0;
    }
    return search_after(thresholds, 0,
                        thresholds->keys[0] + ((uint64_t)span << thresholds->span_shift));
}

static bool index_spans(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct threshold_index *thresholds = data;
    struct threshold_cell *cells = thresholds->cells;
    size_t start = first_threshold_of_span(thresholds, range.first),
           end = first_threshold_of_span(thresholds, range.end);
    uint64_t places[BLOCK_ROWS], previous = UINT64_MAX;
    struct threshold_cell current = {0}; /* with the number of its thresholds, for now */
    for (size_t threshold = start; threshold < end; threshold += BLOCK_ROWS) {
        size_t count = MIN(end - threshold, BLOCK_ROWS);
        find_buckets(thresholds, thresholds->keys + threshold, count, places);
        for (size_t i = 0; i < count; previous = places[i++]) {
            uint32_t same_cell = -(uint32_t)(places[i] >> BUCKET_BITS == previous >> BUCKET_BITS);
            current.first_threshold = (current.first_threshold & same_cell) + 1;
            current.buckets = (current.buckets & same_cell) | bucket_of(places[i]) |
                              -(uint32_t)(places[i] == previous);
            cells[places[i] >> BUCKET_BITS] = current;
        }
    }
    for (size_t cell = thresholds->first_cell_of_span[range.first],
                last = thresholds->first_cell_of_span[range.end];
         cell < last; cell++) {
        size_t count = cells[cell].first_threshold;
        cells[cell].first_threshold = (uint32_t)start;
        start += count;
    }
    return true;
}

bool threshold_index_build(const struct context *context, uint64_t *keys, size_t count,
                           struct threshold_index *thresholds, struct error *error)
{
    if (!sort_keys(context, keys, count, error)) {
        return false;
    }
    *thresholds = (struct threshold_index){.keys = keys, .count = count_distinct(keys, count)};
    if (thresholds->count < count) {
        uint32_t *repeats = ARENA_NEW(context->arena, uint32_t, thresholds->count);
        if (!repeats) {
            return FAIL_MEMORY(error);
        }
        drop_repeats(keys, count, repeats);
        thresholds->repeats = repeats;
    }
    for (size_t i = 0; i < THRESHOLD_PADDING; i++) {
        keys[thresholds->count + i] = UINT64_MAX;
    }
    size_t cell_count = lay_out_spans(context->arena, thresholds);
    thresholds->cells =
        cell_count ? ARENA_NEW(context->arena, struct threshold_cell, cell_count) : NULL;
    if (!thresholds->cells) {
        return FAIL_MEMORY(error);
    }
    return parallel_for_ranges(context, thresholds->span_count, SPANS_PER_TASK, index_spans,
                               thresholds, error);
}

/* Places each key that its cell alone can, and lists the others, which get the cell's first
 * threshold. Returns how many those are. */
VECTORISED static size_t place_by_buckets(const struct threshold_index *thresholds,
                                          const uint64_t *keys, size_t count,
                                          uint32_t *restrict slots, uint32_t *restrict unsure)
{
    uint64_t places[BLOCK_ROWS];
    const struct threshold_cell *cells = thresholds->cells;
    find_buckets(thresholds, keys, count, places);
    size_t unsure_count = 0;
    for (size_t start = 0; start < count; start += 64) {
        uint64_t marks = 0;
        for (size_t i = count - start < 64 ? count : start + 64; i-- > start;) {
            struct threshold_cell cell = cells[places[i] >> BUCKET_BITS];
            uint32_t bucket = bucket_of(places[i]);
            slots[i] =
                cell.first_threshold + (uint32_t)__builtin_popcount(cell.buckets & (bucket - 1));
            marks = 2 * marks + ((cell.buckets & bucket) != 0);
        }
        for (; marks; marks &= marks - 1) {
            size_t i = start + (size_t)__builtin_ctzll(marks);
            slots[i] = cells[places[i] >> BUCKET_BITS].first_threshold;
            unsure[unsure_count++] = (uint32_t)i;
            __builtin_prefetch(thresholds->keys + slots[i]);
            __builtin_prefetch(thresholds->keys + slots[i] + 3);
        }
    }
    return unsure_count;
}

/* Each loop takes all the keys one short step, so that their waits for memory overlap. */
void threshold_index_find(const struct threshold_index *thresholds, const uint64_t *keys,
                          size_t count, uint32_t *slots)
{
    const uint64_t *sorted = thresholds->keys;
    uint32_t at_thresholds = (uint32_t)threshold_slot_at(thresholds, 0);
    uint32_t unsure[BLOCK_ROWS];
    size_t unsure_count = place_by_buckets(thresholds, keys, count, slots, unsure);
    for (size_t i = 0; i < unsure_count; i++) {
        uint64_t key = keys[unsure[i]];
        size_t threshold = slots[unsure[i]];
        threshold += (size_t)(sorted[threshold + 3] < key) * 4;
        threshold += (size_t)(sorted[threshold + 1] < key) * 2;
        threshold += sorted[threshold] < key;
        if (sorted[threshold] < key) {
            threshold = search_after(thresholds, threshold, key);
        }
        slots[unsure[i]] =
            (uint32_t)threshold + (at_thresholds & -(uint32_t)(sorted[threshold] == key));
    }
}
