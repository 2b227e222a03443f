/* The confusion matrix chart. */
#include <sys/param.h>

#include "core/base/sort.h"
#include "core/metrics/chart.h"
#include "core/metrics/classification/confusion.h"
#include "core/metrics/tabular/describe.h"

struct confusion_matrix {
    const struct confusion_counts *confusion;
    size_t size;
    struct text labels[CHART_MATRIX_LIMIT];
    uint32_t *place_of_code;
};

/* The table's own order, in which a negative class that it lacks comes first. */
static bool comes_before(const struct class_task *task, uint32_t a, uint32_t b)
{
    size_t count = task_code_count(task);
    return (a + 1) % count < (b + 1) % count;
}

/* Gives each of the commonest classes a place, and the others the last one. */
static bool place_classes(const struct context *context, const struct class_task *task,
                          struct confusion_matrix *matrix, struct error *error)
{
    size_t count = matrix->confusion->class_count;
    uint64_t *keys = ARENA_NEW(context->arena, uint64_t, count);
    uint32_t *codes = ARENA_NEW(context->arena, uint32_t, count);
    matrix->place_of_code = ARENA_NEW(context->arena, uint32_t, task_code_count(task));
    if (!keys || !codes || !matrix->place_of_code) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        const struct class_counts *counts = &matrix->confusion->classes[i];
        keys[i] = ~sort_key_of_number(counts_actual(counts) + counts_predicted(counts));
        codes[i] = counts->code;
    }
    if (!sort_by_keys(context, keys, codes, count, error)) {
        return false;
    }
    matrix->size = MIN(count, CHART_MATRIX_LIMIT);
    size_t named = count == matrix->size ? count : matrix->size - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = i < named ? 0 : (uint32_t)named;
        for (size_t other = 0; i < named && other < named; other++) {
            place += comes_before(task, codes[other], codes[i]);
        }
        matrix->place_of_code[codes[i]] = place;
        matrix->labels[place] = i < named ? task_class_name(task, codes[i]) : TEXT("(other)");
    }
    return true;
}

static void count_cells(const void *user_data, const struct row_block *block, double *cells)
{
    const struct confusion_matrix *matrix = user_data;
    uint32_t labels[BLOCK_ROWS], decisions[BLOCK_ROWS];
    block_codes(block, *matrix->confusion->labels, labels);
    block_codes(block, *matrix->confusion->decisions, decisions);
    const uint32_t *place = matrix->place_of_code;
    for (size_t i = 0; i < block->count; i++) {
        cells[place[labels[i]] * matrix->size + place[decisions[i]]] += block_weight(block, i);
    }
}

static bool fill_cells(const struct scope *scope, const struct confusion_matrix *matrix,
                       double *cells, struct error *error)
{
    size_t size = matrix->size;
    if (size > 2) {
        struct weighted_rows rows = rows_weighted(scope);
        return rows_total(&rows, count_cells, matrix, cells, size * size, error);
    }
    /* With two classes, a miss can only be the other one. */
    for (size_t i = 0; i < size; i++) {
        const struct class_counts *counts = &matrix->confusion->classes[i];
        size_t place = matrix->place_of_code[counts->code];
        cells[place * size + place] += counts->hits;
        cells[place * size + size - 1 - place] += counts->misses;
    }
    return true;
}

static bool build_matrix(const struct scope *scope, const struct config *config, json_t **chart,
                         struct error *error)
{
    struct class_task task;
    struct confusion_matrix matrix;
    if (!task_get(scope, config, READS_LABEL | READS_DECISIONS, &task, error) ||
        !confusion_get(scope, &task, &matrix.confusion, error) ||
        !place_classes(scope->context, &task, &matrix, error)) {
        return false;
    }
    size_t cell_count = matrix.size * matrix.size;
    double *cells = ARENA_NEW(scope->context->arena, double, cell_count);
    if (!cells) {
        return FAIL_MEMORY(error);
    }
    return fill_cells(scope, &matrix, cells, error) &&
           chart_finish(chart_matrix("Confusion matrix", matrix.labels, cells, matrix.size), true,
                        chart, error);
}

const struct detail confusion_matrix_detail = {.name = "confusion_matrix", .build = build_matrix};
