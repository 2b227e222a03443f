#include "core/metrics/tabular/measure.h"

#include <assert.h>
#include <float.h>

const char reason_no_rows[] = "there are no rows";
const char reason_overflow[] = "the value is too large for a double";

static void fill_from_column(const struct measure *measure, const struct block *block,
                             double *values)
{
    const double *cells = block_numbers(block, measure->subject, values);
    if (cells != values) {
        memcpy(values, cells, block->count * sizeof *values);
    }
}

struct measure measure_of_column(const double *values)
{
    return (struct measure){.fill = fill_from_column, .subject = values};
}

static bool keep_subject(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    void *copy = arena_alloc(scope->context->arena, 1, SUBJECT_BYTES);
    *shared = copy ? memcpy(copy, key, SUBJECT_BYTES) : NULL;
    return copy || FAIL_MEMORY(error);
}

bool measure_subject(const struct scope *scope, const void *subject, size_t size, const void **kept,
                     struct error *error)
{
    char key[SUBJECT_BYTES] = {0};
    assert(size <= sizeof key);
    memcpy(key, subject, size);
    return SCOPE_CACHED(scope, CACHE_DATASET, keep_subject, key, kept, error);
}

struct storing {
    struct measure measure;
    double *values;
};

static void store_block(void *user_data, const struct block *block)
{
    const struct storing *storing = user_data;
    double values[BLOCK_ROWS];
    storing->measure.fill(&storing->measure, block, values);
    for (size_t i = 0; i < block->count; i++) {
        storing->values[block_row(block, i)] = values[i];
    }
}

static bool store(const struct rows *rows, struct measure measure, double *values,
                  struct error *error)
{
    return rows_visit(rows, store_block, &(struct storing){measure, values}, error);
}

bool measure_losses_of(const struct scope *scope, const struct rows *rows, struct measure measure,
                       double *losses, struct error *error)
{
    size_t count = scope->dataset->unit_count;
    memset(losses, 0, count * sizeof *losses);
    if (!store(rows, measure, losses, error)) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        losses[row] = isfinite(losses[row]) ? losses[row] : DBL_MAX;
    }
    return true;
}

bool measure_losses(const struct scope *scope, struct measure measure, double *losses,
                    struct error *error)
{
    struct rows rows = rows_weighted(scope);
    return measure_losses_of(scope, &rows, measure, losses, error);
}

static bool build_column(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    struct rows rows = rows_selected(scope);
    double *values = ARENA_NEW(scope->context->arena, double, rows.selection.count);
    *shared = values;
    return values ? store(&rows, *(const struct measure *)key, values, error) : FAIL_MEMORY(error);
}

bool measure_column(const struct scope *scope, struct measure measure, const double **values,
                    struct error *error)
{
    if (measure.fill == fill_from_column) {
        *values = measure.subject;
        return true;
    }
    return SCOPE_CACHED(scope, CACHE_DATASET, build_column, measure, values, error);
}

static void add_block(const void *user_data, const struct block *block, double *totals)
{
    const struct measure *measure = user_data;
    double values[BLOCK_ROWS];
    measure->fill(measure, block, values);
    totals[0] += block_total(block, values);
    totals[1] += block_total_weight(block);
}

bool measure_total(const struct scope *scope, const struct rows *rows, struct measure measure,
                   struct measured *measured, struct error *error)
{
    if (rows->resample_counts) {
        const double *values;
        if (!measure_column(scope, measure, &values, error)) {
            return false;
        }
        measure = measure_of_column(values);
    }
    double totals[2];
    if (!rows_total(rows, add_block, &measure, totals, COUNT_OF(totals), error)) {
        return false;
    }
    *measured = (struct measured){totals[0], totals[1]};
    return true;
}

bool measure_mean(const struct scope *scope, struct measure measure, const char *if_undefined,
                  struct score *score, struct error *error)
{
    struct rows rows = rows_weighted(scope);
    struct measured measured;
    if (!measure_total(scope, &rows, measure, &measured, error)) {
        return false;
    }
    *score = isfinite(measured.total) ? score_ratio(measured.total, measured.weight, reason_no_rows)
                                      : score_undefined(if_undefined, measured.weight);
    return true;
}

static bool is_unweighted(const struct scope *scope)
{
    return !rows_weighted(scope).weights;
}

bool measure_cached(const struct scope *scope, struct measure measure, struct score *score,
                    struct error *error)
{
    if (!measure_mean(scope, measure, reason_overflow, score, error)) {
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
