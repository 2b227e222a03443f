#include "core/metrics/tabular/row_function.h"

#include <assert.h>
#include <float.h>

const char reason_no_rows[] = "there are no rows";
const char reason_overflow[] = "the value is too large for a double";

static void fill_from_column(const struct row_function *function, const struct row_block *block,
                             double *values)
{
    const double *cells = block_numbers(block, function->inputs, values);
    if (cells != values) {
        memcpy(values, cells, block->count * sizeof *values);
    }
}

struct row_function row_function_of_column(const double *values)
{
    return (struct row_function){.fill = fill_from_column, .inputs = values};
}

static bool copy_key(const struct scope *scope, const void *key, const void **shared,
                     struct error *error)
{
    void *copy = arena_alloc(scope->context->arena, 1, KEPT_STRUCT_BYTES);
    *shared = copy ? memcpy(copy, key, KEPT_STRUCT_BYTES) : NULL;
    return copy || FAIL_MEMORY(error);
}

bool keep_for_dataset(const struct scope *scope, const void *inputs, size_t size, const void **kept,
                      struct error *error)
{
    char key[KEPT_STRUCT_BYTES] = {0};
    assert(size <= sizeof key);
    memcpy(key, inputs, size);
    return SCOPE_CACHED(scope, CACHE_DATASET, copy_key, key, kept, error);
}

struct store_pass {
    struct row_function function;
    double *values;
};

static void store_block(void *user_data, const struct row_block *block)
{
    const struct store_pass *pass = user_data;
    double values[BLOCK_ROWS];
    pass->function.fill(&pass->function, block, values);
    for (size_t i = 0; i < block->count; i++) {
        pass->values[block_row(block, i)] = values[i];
    }
}

static bool store(const struct weighted_rows *rows, struct row_function function, double *values,
                  struct error *error)
{
    return rows_visit(rows, store_block, &(struct store_pass){function, values}, error);
}

bool row_function_losses_of(const struct scope *scope, const struct weighted_rows *rows,
                            struct row_function function, double *losses, struct error *error)
{
    size_t count = scope->dataset->unit_count;
    memset(losses, 0, count * sizeof *losses);
    if (!store(rows, function, losses, error)) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        losses[row] = isfinite(losses[row]) ? losses[row] : DBL_MAX;
    }
    return true;
}

bool row_function_losses(const struct scope *scope, struct row_function function, double *losses,
                         struct error *error)
{
    struct weighted_rows rows = rows_weighted(scope);
    return row_function_losses_of(scope, &rows, function, losses, error);
}

static bool build_column(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    struct weighted_rows rows = rows_selected(scope);
    double *values = ARENA_NEW(scope->context->arena, double, rows.selection.count);
    *shared = values;
    return values ? store(&rows, *(const struct row_function *)key, values, error)
                  : FAIL_MEMORY(error);
}

bool row_function_values(const struct scope *scope, struct row_function function,
                         const double **values, struct error *error)
{
    if (function.fill == fill_from_column) {
        *values = function.inputs;
        return true;
    }
    return SCOPE_CACHED(scope, CACHE_DATASET, build_column, function, values, error);
}

static void add_block(const void *user_data, const struct row_block *block, double *totals)
{
    const struct row_function *function = user_data;
    double values[BLOCK_ROWS];
    function->fill(function, block, values);
    totals[0] += block_total(block, values);
    totals[1] += block_total_weight(block);
}

bool row_function_sum(const struct scope *scope, const struct weighted_rows *rows,
                      struct row_function function, struct weighted_sum *sum, struct error *error)
{
    if (rows->resample_counts) {
        const double *values;
        if (!row_function_values(scope, function, &values, error)) {
            return false;
        }
        function = row_function_of_column(values);
    }
    double totals[2];
    if (!rows_total(rows, add_block, &function, totals, COUNT_OF(totals), error)) {
        return false;
    }
    *sum = (struct weighted_sum){totals[0], totals[1]};
    return true;
}

bool row_function_mean(const struct scope *scope, struct row_function function,
                       const char *if_undefined, struct score *score, struct error *error)
{
    struct weighted_rows rows = rows_weighted(scope);
    struct weighted_sum sum;
    if (!row_function_sum(scope, &rows, function, &sum, error)) {
        return false;
    }
    *score = isfinite(sum.total) ? score_ratio(sum.total, sum.weight, reason_no_rows)
                                 : score_undefined(if_undefined, sum.weight);
    return true;
}

static bool is_unweighted(const struct scope *scope)
{
    return !rows_weighted(scope).weights;
}

bool row_function_share(const struct scope *scope, struct row_function function,
                        struct score *score, struct error *error)
{
    if (!row_function_mean(scope, function, reason_overflow, score, error)) {
        return false;
    }
    score->is_share = is_unweighted(scope);
    return true;
}

struct score score_share(const struct scope *scope, double part, double whole,
                         const char *reason_if_none)
{
    struct score score = score_ratio(part, whole, reason_if_none);
    score.is_share = is_unweighted(scope);
    return score;
}

struct score score_of_ratio_of_sums(struct weighted_sum numerator, struct weighted_sum denominator,
                                    const char *reason_if_none)
{
    if (!isfinite(numerator.total) || !isfinite(denominator.total)) {
        return score_undefined(reason_overflow, denominator.weight);
    }
    if (denominator.total <= 0) {
        return score_undefined(denominator.weight > 0 ? reason_if_none : reason_no_rows,
                               denominator.weight);
    }
    return score_of(numerator.total / denominator.total, denominator.weight);
}
