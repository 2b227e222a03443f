#include "core/metrics/classification/scores.h"

#include "core/base/cpu.h"
#include "core/base/number.h"
#include "core/metrics/tabular/row_function.h"

/* Probabilities rounded for a file stay well within this of a sum of 1. */
#define SUM_TOLERANCE 0.05

struct class_scores_request {
    const struct column *first;
    const struct column *label;
};

struct top_search {
    const struct class_scores *scores;
    uint32_t *classes;
    double *values;
};

VECTORISED static void raise_tops(const double *restrict scores, uint32_t class, size_t count,
                                  double *restrict top_scores, uint32_t *restrict top_classes)
{
    for (size_t i = 0; i < count; i++) {
        bool higher = scores[i] > top_scores[i];
        top_classes[i] = higher ? class : top_classes[i];
        top_scores[i] = higher ? scores[i] : top_scores[i];
    }
}

static void find_tops(void *user_data, const struct row_block *block)
{
    const struct top_search *search = user_data;
    double *values = search->values + block->position;
    for (size_t i = 0; i < block->count; i++) {
        values[i] = -INFINITY;
    }
    for (size_t index = 0; index < search->scores->count; index++) {
        const struct column *column = &search->scores->columns[index];
        raise_tops(column->numbers + block->position, column->suffix_class, block->count, values,
                   search->classes + block->position);
    }
}

static bool check_labels(const struct scope *scope, const struct class_scores *scores,
                         struct error *error)
{
    const struct table *table = scope_table(scope);
    for (size_t row = 0; scores->label && row < table->row_count; row++) {
        uint32_t code = codes_at(scores->label->codes, row);
        if (scores->column_of_class[code] == CLASS_NONE) {
            struct text name = table->classes[code].name;
            error_set(error, ERROR_INPUT, "the label \"%.*s\" has no column score_%.*s",
                      TEXT_ARGS(name), TEXT_ARGS(name));
            return table_blame_cell(scores->label, row, error);
        }
    }
    return true;
}

static bool build_class_scores(const struct scope *scope, const void *key, const void **shared,
                               struct error *error)
{
    const struct class_scores_request *columns = key;
    const struct table *table = scope_table(scope);
    struct arena *arena = scope->context->arena;
    struct class_scores *scores = ARENA_NEW(arena, struct class_scores, 1);
    uint32_t *column_of_class = ARENA_NEW(arena, uint32_t, table->class_count);
    struct top_search search = {scores, ARENA_NEW(arena, uint32_t, table->row_count),
                                ARENA_NEW(arena, double, table->row_count)};
    if (!scores || !column_of_class || !search.classes || !search.values) {
        return FAIL_MEMORY(error);
    }
    *scores = (struct class_scores){
        .columns = columns->first,
        .count = table_column_count(table, &role_class_scores),
        .label = columns->label,
        .column_of_class = column_of_class,
        .top_classes = {.wide = search.classes},
        .top_scores = search.values,
    };
    for (size_t code = 0; code < table->class_count; code++) {
        column_of_class[code] = CLASS_NONE;
    }
    for (size_t index = 0; index < scores->count; index++) {
        column_of_class[scores->columns[index].suffix_class] = (uint32_t)index;
    }
    *shared = scores;
    struct weighted_rows rows = rows_selected(scope);
    return check_labels(scope, scores, error) && rows_visit(&rows, find_tops, &search, error);
}

bool class_scores_get(const struct scope *scope, const struct class_task *task,
                      const struct class_scores **scores, struct error *error)
{
    struct class_scores_request columns = {task->class_scores, task->label};
    return SCOPE_CACHED(scope, CACHE_DATASET, build_class_scores, columns, scores, error);
}

void class_scores_of_labels(const struct class_scores *scores, const struct row_block *block,
                            uint32_t *columns, double *values)
{
    block_codes(block, scores->label->codes, columns);
    for (size_t i = 0; i < block->count; i++) {
        columns[i] = scores->column_of_class[columns[i]];
        values[i] = scores->columns[columns[i]].numbers[block_row(block, i)];
    }
}

static bool check_probabilities(const struct table *table, const struct column *column,
                                struct error *error)
{
    size_t row = column_find_outside(table, column, 0, 1);
    if (row == table->row_count) {
        return true;
    }
    error_set(error, ERROR_INPUT,
              "%s is not a probability from 0 to 1; if the scores are logits, set from_logits in "
              "the metric's config",
              number_exact(column->numbers[row]).text);
    return table_blame_cell(column, row, error);
}

static void fill_softmax_divisors(const struct row_function *function,
                                  const struct row_block *block, double *values)
{
    const struct class_scores *scores = function->inputs;
    double buffers[2][BLOCK_ROWS];
    const double *tops = block_numbers(block, scores->top_scores, buffers[0]);
    memset(values, 0, block->count * sizeof *values);
    for (size_t index = 0; index < scores->count; index++) {
        const double *logits = block_numbers(block, scores->columns[index].numbers, buffers[1]);
        for (size_t i = 0; i < block->count; i++) {
            values[i] += exp(logits[i] - tops[i]);
        }
    }
}

VECTORISED static void fill_sum_is_off(const struct row_function *function,
                                       const struct row_block *block, double *restrict values)
{
    const struct class_scores *scores = function->inputs;
    double buffer[BLOCK_ROWS];
    memset(values, 0, block->count * sizeof *values);
    for (size_t index = 0; index < scores->count; index++) {
        const double *cells = block_numbers(block, scores->columns[index].numbers, buffer);
        for (size_t i = 0; i < block->count; i++) {
            values[i] += cells[i];
        }
    }
    for (size_t i = 0; i < block->count; i++) {
        values[i] = fabs(values[i] - 1) > SUM_TOLERANCE;
    }
}

static bool check_distributions(const struct scope *scope, const struct class_scores *scores,
                                struct error *error)
{
    for (size_t index = 0; index < scores->count; index++) {
        if (!check_probabilities(scope_table(scope), &scores->columns[index], error)) {
            return false;
        }
    }
    struct weighted_rows rows = rows_selected(scope);
    struct row_function is_off = {.fill = fill_sum_is_off, .inputs = scores};
    struct weighted_sum off;
    if (!row_function_sum(scope, &rows, is_off, &off, error)) {
        return false;
    }
    if (off.total > 0) {
        context_warn(scope->context, WARNING_PROBABILITIES_DO_NOT_SUM,
                     "the score_ columns do not sum to 1 in %.0f of %.0f rows; they are scored as "
                     "they stand, not renormalised",
                     off.total, off.weight);
    }
    return true;
}

struct probability_request {
    const struct class_scores *scores;
    size_t from_logits;
};

static bool build_probabilities(const struct scope *scope, const void *key, const void **shared,
                                struct error *error)
{
    const struct probability_request *conversion = key;
    struct class_probabilities *probabilities =
        ARENA_NEW(scope->context->arena, struct class_probabilities, 1);
    if (!probabilities) {
        return FAIL_MEMORY(error);
    }
    probabilities->scores = conversion->scores;
    *shared = probabilities;
    struct row_function divisors = {.fill = fill_softmax_divisors, .inputs = conversion->scores};
    return conversion->from_logits
               ? row_function_values(scope, divisors, &probabilities->divisors, error)
               : check_distributions(scope, conversion->scores, error);
}

bool class_probabilities_get(const struct scope *scope, const struct class_task *task,
                             const struct class_probabilities **probabilities, struct error *error)
{
    struct probability_request conversion = {NULL, config_flag(task->config, &option_from_logits)};
    return class_scores_get(scope, task, &conversion.scores, error) &&
           SCOPE_CACHED(scope, CACHE_DATASET, build_probabilities, conversion, probabilities,
                        error);
}

const double *class_probabilities_of(const struct class_probabilities *probabilities,
                                     const struct row_block *block, const double *scores,
                                     double *buffer)
{
    if (!probabilities->divisors) {
        return scores;
    }
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        buffer[i] =
            exp(scores[i] - probabilities->scores->top_scores[row]) / probabilities->divisors[row];
    }
    return buffer;
}

bool scores_of_positive(const struct scope *scope, const struct class_task *task,
                        const struct column **column, struct error *error)
{
    if (task->score) {
        *column = task->score;
        return task->against_rest
                   ? task_require_positive(task, error)
                   : task_require_binary(task, "one score, in place of score_<class> columns,",
                                         error);
    }
    const struct class_scores *scores;
    if (!class_scores_get(scope, task, &scores, error) || !task_require_positive(task, error)) {
        return false;
    }
    if (task->positive >= task->table->class_count ||
        scores->column_of_class[task->positive] == CLASS_NONE) {
        return FAIL(error, "the positive class has no column score_%.*s",
                    TEXT_ARGS(task_class_name(task, task->positive)));
    }
    *column = &scores->columns[scores->column_of_class[task->positive]];
    return true;
}

static void fill_sigmoid(const struct row_function *function, const struct row_block *block,
                         double *values)
{
    const double *logits = block_numbers(block, function->inputs, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = 1 / (1 + exp(-logits[i]));
    }
}

/* `parameter` is the index of a score_ column. */
static void fill_softmax(const struct row_function *function, const struct row_block *block,
                         double *values)
{
    const struct class_probabilities *probabilities = function->inputs;
    const double *column = probabilities->scores->columns[(size_t)function->parameter].numbers;
    class_probabilities_of(probabilities, block, block_numbers(block, column, values), values);
}

bool scores_as_probabilities(const struct scope *scope, const struct class_task *task,
                             const struct column *column, const double **probabilities,
                             struct error *error)
{
    const struct class_probabilities *by_class = NULL;
    if (column->role == &role_class_scores &&
        !class_probabilities_get(scope, task, &by_class, error)) {
        return false;
    }
    if (!config_flag(task->config, &option_from_logits)) {
        *probabilities = column->numbers;
        return check_probabilities(task->table, column, error);
    }
    struct row_function function = {.fill = fill_sigmoid, .inputs = column->numbers};
    if (by_class) {
        function = (struct row_function){.fill = fill_softmax,
                                         .inputs = by_class,
                                         .parameter = (double)(column - task->class_scores)};
    }
    return row_function_values(scope, function, probabilities, error);
}
