#include "core/metrics/classification/histogram.h"

#include <sys/param.h>

#include "core/base/cpu.h"

enum {
    CACHE_LINE = 64,
    CELLS_PER_PART = 128 * BLOCK_ROWS,
    CELL_LIMIT = UINT32_MAX / 4 /* so that slots and counts fit 32 bits */
};

struct histogram_pass {
    const struct ranking_request *request;
    size_t row_count;
    uint64_t *positive_keys;
    atomic_size_t positive_count;
    struct score_histogram *histogram;
    const struct threshold_index *thresholds;
    uint32_t *slots;
};

static size_t cell_count(const struct weighted_rows *rows, const struct ranking_request *request)
{
    return rows->selection.count * request->column_count;
}

VECTORISED static uint32_t count_equal(const uint32_t *labels, size_t count, uint32_t positive)
{
    uint32_t equal = 0;
    for (size_t i = 0; i < count; i++) {
        equal += labels[i] == positive;
    }
    return equal;
}

static void count_positives(void *user_data, const struct row_block *block)
{
    struct histogram_pass *pass = user_data;
    uint32_t labels[BLOCK_ROWS];
    block_codes(block, *pass->request->labels, labels);
    size_t count = 0;
    for (size_t column = 0; column < pass->request->column_count; column++) {
        count += count_equal(labels, block->count, ranking_positive_class(pass->request, column));
    }
    atomic_fetch_add_explicit(&pass->positive_count, count, memory_order_relaxed);
}

/* A bit for each label that is `positive`, or for each that is not. */
VECTORISED static void mark_rows(const uint32_t *labels, size_t count, uint32_t positive,
                                 bool positives, uint32_t *restrict marks)
{
    for (size_t word = 0; word * 32 < count; word++, labels += 32) {
        uint32_t bits = 0, size = count - word * 32 < 32 ? (uint32_t)(count - word * 32) : 32;
        for (uint32_t bit = 0; bit < size; bit++) {
            bits |= (uint32_t)(labels[bit] == positive) << bit;
        }
        marks[word] = positives ? bits : ~bits & UINT32_MAX >> (32 - size);
    }
}

/* The keys of a column's positive cells, or of its negative ones. Returns how many there are. */
VECTORISED static size_t pick_keys(const struct ranking_request *request, size_t column,
                                   const struct row_block *block, const uint32_t *labels,
                                   bool positives, uint64_t *keys)
{
    double buffer[BLOCK_ROWS], picked[BLOCK_ROWS];
    uint32_t marks[BLOCK_ROWS / 32] = {0};
    mark_rows(labels, block->count, ranking_positive_class(request, column), positives, marks);
    const double *scores = block_numbers(block, request->columns[column].numbers, buffer);
    size_t count = 0;
    for (size_t start = 0; start < block->count; start += 64) {
        uint64_t bits = (uint64_t)marks[start / 32 + 1] << 32 | marks[start / 32];
        /* The hardware does not predict these irregular reads, so prefetch the next block. */
        for (size_t at = start; !block->rows && at < start + 64; at += 8) {
            __builtin_prefetch(scores + at + BLOCK_ROWS, 0, 2);
        }
        for (; bits; bits &= bits - 1) {
            picked[count++] = scores[start + (size_t)__builtin_ctzll(bits)];
        }
    }
    threshold_keys_of_scores(picked, count, keys);
    return count;
}

static void collect_positives(void *user_data, const struct row_block *block)
{
    struct histogram_pass *pass = user_data;
    uint32_t labels[BLOCK_ROWS];
    uint64_t keys[BLOCK_ROWS];
    block_codes(block, *pass->request->labels, labels);
    size_t count = 0; /* a row is positive in one column at most */
    for (size_t column = 0; column < pass->request->column_count; column++) {
        count += pick_keys(pass->request, column, block, labels, true, keys + count);
    }
    size_t start = atomic_fetch_add_explicit(&pass->positive_count, count, memory_order_relaxed);
    memcpy(pass->positive_keys + start, keys, count * sizeof *keys);
}

/* Leaves `thresholds` empty if no row is positive. */
static bool find_thresholds(const struct weighted_rows *rows, struct histogram_pass *pass,
                            struct threshold_index *thresholds, struct error *error)
{
    if (cell_count(rows, pass->request) > CELL_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "one ranking takes at most %d scores", CELL_LIMIT);
    }
    *thresholds = (struct threshold_index){0};
    if (!rows_visit(rows, count_positives, pass, error)) {
        return false;
    }
    size_t count = atomic_exchange(&pass->positive_count, 0);
    if (count == 0) {
        return true;
    }
    pass->positive_keys = ARENA_NEW(rows->context->arena, uint64_t, count + THRESHOLD_PADDING);
    if (!pass->positive_keys) {
        return FAIL_MEMORY(error);
    }
    return rows_visit(rows, collect_positives, pass, error) &&
           threshold_index_build(rows->context, pass->positive_keys, count, thresholds, error);
}

static void count_negatives(void *user_data, const struct row_block *block)
{
    const struct histogram_pass *pass = user_data;
    uint32_t *counts = pass->histogram->counts;
    uint8_t *low_bytes = pass->histogram->low_bytes[block->part];
    uint32_t labels[BLOCK_ROWS], slots[BLOCK_ROWS];
    uint64_t keys[BLOCK_ROWS];
    block_codes(block, *pass->request->labels, labels);
    for (size_t column = 0; column < pass->request->column_count; column++) {
        size_t count = pick_keys(pass->request, column, block, labels, false, keys);
        threshold_index_find(&pass->histogram->thresholds, keys, count, slots);
        for (size_t i = 0; i < count; i++) {
            if (++low_bytes[slots[i]] == 0) {
                __atomic_fetch_add(&counts[slots[i]], UINT8_MAX + 1, __ATOMIC_RELAXED);
            }
        }
    }
}

bool histogram_of_rows(const struct weighted_rows *rows, const struct ranking_request *request,
                       struct score_histogram *histogram, struct error *error)
{
    struct histogram_pass pass = {.request = request, .histogram = histogram};
    *histogram = (struct score_histogram){0};
    if (!find_thresholds(rows, &pass, &histogram->thresholds, error)) {
        return false;
    }
    histogram->positive_counts = histogram->thresholds.repeats;
    size_t cells = cell_count(rows, request);
    size_t positives = atomic_load(&pass.positive_count);
    histogram->all = (struct roc_point){(double)positives, (double)(cells - positives)};
    if (positives == 0) {
        return true;
    }
    size_t parts = cells / CELLS_PER_PART + 1;
    parts = MIN(parts, context_thread_count(rows->context));
    histogram->part_count = MIN(parts, HISTOGRAM_PART_LIMIT);
    size_t slot_count = threshold_slot_count(&histogram->thresholds);
    histogram->counts = ARENA_NEW(rows->context->arena, uint32_t, slot_count);
    uint8_t *bytes =
        arena_alloc(rows->context->arena, histogram->part_count, slot_count + CACHE_LINE);
    if (!histogram->counts || !bytes) {
        return FAIL_MEMORY(error);
    }
    for (size_t part = 0; part < histogram->part_count; part++) {
        histogram->low_bytes[part] = bytes + part * (slot_count + CACHE_LINE);
    }
    return rows_visit_in_parts(rows, histogram->part_count, count_negatives, &pass, error);
}

static void place_block(void *user_data, const struct row_block *block)
{
    const struct histogram_pass *pass = user_data;
    const struct ranking_request *request = pass->request;
    /* From a threshold's slot to the place of its positives, after all the slots. */
    uint32_t to_positives = (uint32_t)pass->thresholds->count;
    uint32_t labels[BLOCK_ROWS];
    uint64_t keys[BLOCK_ROWS];
    double buffer[BLOCK_ROWS];
    block_codes(block, *request->labels, labels);
    for (size_t column = 0; column < request->column_count; column++) {
        uint32_t *slots = pass->slots + column * pass->row_count + block->position;
        uint32_t positive = ranking_positive_class(request, column);
        threshold_keys_of_scores(block_numbers(block, request->columns[column].numbers, buffer),
                                 block->count, keys);
        threshold_index_find(pass->thresholds, keys, block->count, slots);
        for (size_t i = 0; i < block->count; i++) {
            slots[i] += labels[i] == positive ? to_positives : 0;
        }
    }
}

bool histogram_find_slots(const struct weighted_rows *rows, const struct ranking_request *request,
                          struct score_slots *found, struct error *error)
{
    struct weighted_rows all = {.context = rows->context, .selection = rows->selection};
    struct histogram_pass pass = {
        .request = request, .row_count = all.selection.count, .thresholds = &found->thresholds};
    if (!find_thresholds(&all, &pass, &found->thresholds, error)) {
        return false;
    }
    found->slots = pass.slots = ARENA_NEW(all.context->arena, uint32_t, cell_count(&all, request));
    if (!pass.slots) {
        return FAIL_MEMORY(error);
    }
    return found->thresholds.count == 0 || rows_visit(&all, place_block, &pass, error);
}

static void add_resample(const struct weighted_rows *rows, const uint32_t *slots, uint32_t *counts)
{
    for (size_t position = 0; position < rows->selection.count; position++) {
        counts[slots[position]] += rows->resample_counts[selection_unit(rows->selection, position)];
    }
}

static void add_weights(const struct weighted_rows *rows, const uint32_t *slots,
                        struct sum *weights)
{
    for (size_t position = 0; position < rows->selection.count; position++) {
        sum_add(&weights[slots[position]],
                rows_weight(rows, selection_unit(rows->selection, position)));
    }
}

static double total_between(const struct score_histogram *histogram, size_t start, size_t end)
{
    struct sum weight = {0};
    uint64_t count = 0;
    if (histogram->weights) {
        for (size_t slot = start; slot < end; slot++) {
            sum_add(&weight, sum_value(histogram->weights[slot]));
        }
        return sum_value(weight);
    }
    for (size_t slot = start; slot < end; slot++) {
        count += histogram->counts[slot];
    }
    return (double)count;
}

bool histogram_of_slots(const struct weighted_rows *rows, const struct ranking_request *request,
                        const struct score_slots *found, struct score_histogram *histogram,
                        struct error *error)
{
    size_t slot_count = threshold_slot_count(&found->thresholds);
    size_t size = slot_count + found->thresholds.count;
    struct sum *weights = rows->weights ? ARENA_NEW(rows->context->arena, struct sum, size) : NULL;
    uint32_t *counts = rows->weights ? NULL : ARENA_NEW(rows->context->arena, uint32_t, size);
    if (!weights && !counts) {
        return FAIL_MEMORY(error);
    }
    for (size_t column = 0; column < request->column_count; column++) {
        const uint32_t *slots = found->slots + column * rows->selection.count;
        if (weights) {
            add_weights(rows, slots, weights);
        } else {
            add_resample(rows, slots, counts);
        }
    }
    *histogram = (struct score_histogram){
        .thresholds = found->thresholds,
        .positive_counts = counts ? counts + slot_count : NULL,
        .counts = counts,
        .weights = weights,
    };
    histogram->all = (struct roc_point){total_between(histogram, slot_count, size),
                                        total_between(histogram, 0, slot_count)};
    return true;
}

VECTORISED static void read_negatives(const struct score_histogram *histogram, size_t start,
                                      size_t count, double *restrict values)
{
    uint32_t counts[BLOCK_ROWS];
    memcpy(counts, histogram->counts + start, count * sizeof *counts);
    for (size_t part = 0; part < histogram->part_count; part++) {
        const uint8_t *low_bytes = histogram->low_bytes[part] + start;
        for (size_t i = 0; i < count; i++) {
            counts[i] += low_bytes[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = counts[i];
    }
}

VECTORISED void histogram_read(const struct score_histogram *histogram, size_t first_threshold,
                               struct histogram_run *run)
{
    size_t left = histogram->thresholds.count - first_threshold;
    size_t above = threshold_slot_above(first_threshold);
    size_t tied = threshold_slot_at(&histogram->thresholds, first_threshold);
    run->count = MIN(left, BLOCK_ROWS);
    if (!histogram->weights) {
        read_negatives(histogram, above, run->count, run->above);
        read_negatives(histogram, tied, run->count, run->tied);
        const uint32_t *positives = histogram->positive_counts;
        for (size_t i = 0, count = run->count; i < count; i++) {
            run->positives[i] = positives ? positives[first_threshold + i] : 1;
        }
        return;
    }
    size_t positives = threshold_slot_count(&histogram->thresholds) + first_threshold;
    for (size_t i = 0; i < run->count; i++) {
        run->above[i] = sum_value(histogram->weights[above + i]);
        run->tied[i] = sum_value(histogram->weights[tied + i]);
        run->positives[i] = sum_value(histogram->weights[positives + i]);
    }
}
