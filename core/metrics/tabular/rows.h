/* Loops over a table's rows in blocks, on every thread. Selections, weights and resamples are
 * applied here, so that a metric's own loops run over plain arrays. */
#pragma once

#include "core/data/table.h"
#include "core/metrics/scope.h"

enum {
    BLOCK_ROWS = 1024,
    /* A resample never has a value beyond the most extreme one seen. With fewer rows than this
     * beyond a quantile, a bootstrap interval for it is too narrow. */
    TAIL_LEAST_ROWS = 5,
    SUSPECT_LEAST_ROWS = 20 /* fewer rows can show a suspicious pattern by chance */
};

/* A row counts as its weight times its resample count. Either array may be NULL. */
struct weighted_rows {
    const struct context *context;
    struct selection selection;
    const double *weights;
    const uint32_t *resample_counts;
    double heaviest; /* of the weights */
};

static inline const struct table *scope_table(const struct scope *scope)
{
    return scope->dataset->content;
}

/* scope_cached() for a key that is a variable and a result of any pointer type. */
#define SCOPE_CACHED(scope, level, build, key, shared, error)                                      \
    scope_cached((scope), (level), (build), &(key), sizeof(key), (const void **)(shared), (error))

/* The scope's rows, in three ways: each once, times its resample count, or times its resample count
 * and its weight. */
struct weighted_rows rows_selected(const struct scope *scope);
struct weighted_rows rows_resampled(const struct scope *scope);
struct weighted_rows rows_weighted(const struct scope *scope);

static inline double rows_weight(const struct weighted_rows *rows, size_t row)
{
    return (rows->weights ? rows->weights[row] : 1) *
           (rows->resample_counts ? rows->resample_counts[row] : 1);
}

/* Up to BLOCK_ROWS rows, all with a weight above 0. */
struct row_block {
    size_t count;
    size_t position;       /* in the selection, where the block starts */
    const uint32_t *rows;  /* NULL: they follow on from row number `position` */
    const double *weights; /* NULL: 1 each */
    size_t part;           /* blocks of one part run in order, on one thread */
};

static inline size_t block_row(const struct row_block *block, size_t index)
{
    return block->rows ? block->rows[index] : block->position + index;
}

static inline double block_weight(const struct row_block *block, size_t index)
{
    return block->weights ? block->weights[index] : 1;
}

/* A column's cells for the block: in place if they are adjacent, else copied to `buffer`. */
const double *block_numbers(const struct row_block *block, const double *column, double *buffer);
void block_codes(const struct row_block *block, struct codes column, uint32_t *codes);

/* The sum of the block's weights, and that of `values` times them. */
double block_total_weight(const struct row_block *block);
double block_total(const struct row_block *block, const double *values);

typedef void (*block_visitor)(void *user_data, const struct row_block *block);

bool rows_visit(const struct weighted_rows *rows, block_visitor visit, void *user_data,
                struct error *error);
bool rows_visit_in_parts(const struct weighted_rows *rows, size_t parts, block_visitor visit,
                         void *user_data, struct error *error);

/* Adds a block's terms to `totals` with plain additions. */
typedef void (*block_adder)(const void *user_data, const struct row_block *block, double *totals);

/* Fills `width` totals. The adder's short runs are folded into compensated sums, in an order that
 * does not depend on the number of threads. */
bool rows_total(const struct weighted_rows *rows, block_adder add, const void *user_data,
                double *totals, size_t width, struct error *error);

bool rows_total_weight(const struct weighted_rows *rows, double *weight, struct error *error);

typedef bool (*row_test)(const void *user_data, size_t row);

/* The selected rows that pass the test, in the arena of `rows`. */
bool rows_where(const struct weighted_rows *rows, row_test keeps, const void *user_data,
                struct selection *kept, struct error *error);
