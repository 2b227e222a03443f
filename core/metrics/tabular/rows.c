#include "core/metrics/tabular/rows.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/sum.h"
#include "core/metrics/tabular/roles.h"

/* Sums of weights up to this cannot overflow. An infinite denominator would look like a rate of 0.
 */
#define WEIGHT_LIMIT 1e250

enum {
    PART_ROWS = 32 * BLOCK_ROWS, /* the least that is worth handing to another thread */
    PART_LIMIT = 64,
    SUM_LANES = 16,
    TOTALS_PER_BLOCK = 32 /* folding more totals than this after each block would show */
};

struct weighted_rows rows_selected(const struct scope *scope)
{
    return (struct weighted_rows){.context = scope->context, .selection = scope->selection};
}

struct weighted_rows rows_resampled(const struct scope *scope)
{
    struct weighted_rows rows = rows_selected(scope);
    rows.resample_counts = scope->resample_counts;
    return rows;
}

struct weighted_rows rows_weighted(const struct scope *scope)
{
    const struct column *weight = table_column(scope_table(scope), &role_weight);
    struct weighted_rows rows = rows_resampled(scope);
    if (weight) {
        rows.weights = weight->numbers;
        rows.heaviest = weight->greatest;
    }
    return rows;
}

const double *block_numbers(const struct row_block *block, const double *column, double *buffer)
{
    if (!block->rows) {
        return column + block->position;
    }
    for (size_t i = 0; i < block->count; i++) {
        buffer[i] = column[block->rows[i]];
    }
    return buffer;
}

VECTORISED static void widen(const uint8_t *restrict narrow, size_t count, uint32_t *restrict wide)
{
    for (size_t i = 0; i < count; i++) {
        wide[i] = narrow[i];
    }
}

void block_codes(const struct row_block *block, struct codes column, uint32_t *codes)
{
    if (block->rows) {
        for (size_t i = 0; i < block->count; i++) {
            codes[i] = codes_at(column, block->rows[i]);
        }
    } else if (column.narrow) {
        widen(column.narrow + block->position, block->count, codes);
    } else {
        memcpy(codes, column.wide + block->position, block->count * sizeof *codes);
    }
}

/* The lanes are written out, so that the order of additions is the same on every CPU. */
VECTORISED static double sum_of(const double *values, size_t count)
{
    double lanes[SUM_LANES] = {0};
    size_t i = 0;
    for (; i + SUM_LANES <= count; i += SUM_LANES) {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < SUM_LANES; lane++) {
            lanes[lane] += values[i + lane];
        }
    }
    struct sum total = {0};
    for (; i < count; i++) {
        sum_add(&total, values[i]);
    }
    for (size_t lane = 0; lane < SUM_LANES; lane++) {
        sum_add(&total, lanes[lane]);
    }
    return sum_value(total);
}

double block_total_weight(const struct row_block *block)
{
    return block->weights ? sum_of(block->weights, block->count) : (double)block->count;
}

double block_total(const struct row_block *block, const double *values)
{
    if (!block->weights) {
        return sum_of(values, block->count);
    }
    double products[BLOCK_ROWS];
    for (size_t i = 0; i < block->count; i++) {
        products[i] = values[i] * block->weights[i];
    }
    return sum_of(products, block->count);
}

struct visit_pass {
    const struct weighted_rows *rows;
    size_t parts;
    block_visitor visit;
    void *user_data;
};

/* Gives the block its weights and takes out the rows that count for nothing. */
static void weigh_block(const struct weighted_rows *rows, struct row_block *block,
                        uint32_t *restrict kept_rows, double *restrict kept_weights)
{
    size_t kept = 0;
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        double weight = rows_weight(rows, row);
        kept_rows[kept] = (uint32_t)row;
        kept_weights[kept] = weight;
        kept += weight > 0;
    }
    if (kept < block->count) {
        block->rows = kept_rows;
        block->count = kept;
    }
    block->weights = kept_weights;
}

static bool visit_part(void *data, size_t part, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct visit_pass *visit = data;
    const struct weighted_rows *rows = visit->rows;
    size_t count = rows->selection.count;
    size_t blocks = (count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    size_t end = blocks * (part + 1) / visit->parts;
    uint32_t kept_rows[BLOCK_ROWS];
    double kept_weights[BLOCK_ROWS];
    for (size_t index = blocks * part / visit->parts; index < end; index++) {
        size_t position = index * BLOCK_ROWS;
        struct row_block block = {
            .count = MIN(count - position, BLOCK_ROWS),
            .position = position,
            .rows = rows->selection.units ? rows->selection.units + position : NULL,
            .part = part,
        };
        if (rows->weights || rows->resample_counts) {
            weigh_block(rows, &block, kept_rows, kept_weights);
        }
        visit->visit(visit->user_data, &block);
    }
    return true;
}

bool rows_visit_in_parts(const struct weighted_rows *rows, size_t parts, block_visitor visit,
                         void *user_data, struct error *error)
{
    if (rows->heaviest > WEIGHT_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "a weight is %g; the limit is %g", rows->heaviest,
                       WEIGHT_LIMIT);
    }
    return parallel_for(rows->context, parts, visit_part,
                        &(struct visit_pass){rows, parts, visit, user_data}, error);
}

static size_t count_parts(const struct weighted_rows *rows, size_t rows_per_part)
{
    size_t parts = rows->selection.count / rows_per_part + 1;
    return MIN(parts, PART_LIMIT);
}

bool rows_visit(const struct weighted_rows *rows, block_visitor visit, void *user_data,
                struct error *error)
{
    return rows_visit_in_parts(rows, count_parts(rows, PART_ROWS), visit, user_data, error);
}

/* Each part has `stride` recent and `stride` folded totals. */
struct total_pass {
    block_adder add;
    const void *user_data;
    size_t width;
    size_t stride;
    double *recent;
    struct sum *folded;
};

static void fold(double *recent, struct sum *folded, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        sum_add(&folded[i], recent[i]);
        recent[i] = 0;
    }
}

static void total_block(void *data, const struct row_block *block)
{
    const struct total_pass *pass = data;
    size_t start = block->part * pass->stride;
    pass->add(pass->user_data, block, pass->recent + start);
    if (block->position / BLOCK_ROWS % (pass->width / TOTALS_PER_BLOCK + 1) == 0) {
        fold(pass->recent + start, pass->folded + start, pass->width);
    }
}

static bool total_parts(const struct weighted_rows *rows, struct total_pass *pass, size_t parts,
                        double *totals, struct error *error)
{
    if (!rows_visit_in_parts(rows, parts, total_block, pass, error)) {
        return false;
    }
    for (size_t i = 0; i < pass->width; i++) {
        struct sum total = {0};
        for (size_t at = i; at < parts * pass->stride; at += pass->stride) {
            sum_add(&total, sum_value(pass->folded[at]));
            sum_add(&total, pass->recent[at]);
        }
        totals[i] = sum_value(total);
    }
    return true;
}

bool rows_total(const struct weighted_rows *rows, block_adder add, const void *user_data,
                double *totals, size_t width, struct error *error)
{
    size_t parts = count_parts(rows, PART_ROWS + 16 * width);
    /* Two cache lines keep the parts' totals apart. */
    struct total_pass pass = {add, user_data, width, .stride = width + 16};
    struct context scratch;
    if (!context_with_scratch(rows->context, &scratch, error)) {
        return false;
    }
    size_t size = parts * pass.stride;
    pass.recent = ARENA_NEW(scratch.arena, double, size);
    pass.folded = ARENA_NEW(scratch.arena, struct sum, size);
    bool done = pass.recent && pass.folded ? total_parts(rows, &pass, parts, totals, error)
                                           : FAIL_MEMORY(error);
    arena_destroy(scratch.arena);
    return done;
}

static void add_weight(const void *user_data, const struct row_block *block, double *total)
{
    (void)user_data;
    *total += block_total_weight(block);
}

bool rows_total_weight(const struct weighted_rows *rows, double *weight, struct error *error)
{
    return rows_total(rows, add_weight, NULL, weight, 1, error);
}

bool rows_where(const struct weighted_rows *rows, row_test keeps, const void *user_data,
                struct selection *kept, struct error *error)
{
    uint32_t *units = ARENA_NEW(rows->context->arena, uint32_t, rows->selection.count);
    if (!units) {
        return FAIL_MEMORY(error);
    }
    size_t count = 0;
    for (size_t position = 0; position < rows->selection.count; position++) {
        size_t row = selection_unit(rows->selection, position);
        units[count] = (uint32_t)row;
        count += keeps(user_data, row);
    }
    *kept = (struct selection){units, count};
    return true;
}
