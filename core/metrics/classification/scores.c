#include "core/metrics/classification/scores.h"

#include "core/base/cpu.h"
#include "core/base/number.h"
#include "core/metrics/tabular/measure.h"

/* Probabilities rounded for a file stay well within this of a sum of 1. */
#define SUM_TOLERANCE 0.05

struct scored_columns {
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

static void find_tops(void *user_data, const struct block *block)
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
    const struct scored_columns *columns = key;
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
    struct rows rows = rows_selected(scope);
    return check_labels(scope, scores, error) && rows_visit(&rows, find_tops, &search, error);
}

bool class_scores_get(const struct scope *scope, const struct problem *problem,
                      const struct class_scores **scores, struct error *error)
{
    struct scored_columns columns = {problem->class_scores, problem->label};
    return SCOPE_CACHED(scope, CACHE_DATASET, build_class_scores, columns, scores, error);
}

void class_scores_of_labels(const struct class_scores *scores, const struct block *block,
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

static void fill_softmax_divisors(const struct measure *measure, const struct block *block,
                                  double *values)
{
    const struct class_scores *scores = measure->subject;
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

VECTORISED static void fill_sum_is_off(const struct measure *measure, const struct block *block,
                                       double *restrict values)
{
    const struct class_scores *scores = measure->subject;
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
    struct rows rows = rows_selected(scope);
    struct measure is_off = {.fill = fill_sum_is_off, .subject = scores};
    struct measured off;
    if (!measure_total(scope, &rows, is_off, &off, error)) {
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

struct conversion {
    const struct class_scores *scores;
    size_t from_logits;
};

static bool build_probabilities(const struct scope *scope, const void *key, const void **shared,
                                struct error *error)
{
    const struct conversion *conversion = key;
    struct class_probabilities *probabilities =
        ARENA_NEW(scope->context->arena, struct class_probabilities, 1);
    if (!probabilities) {
        return FAIL_MEMORY(error);
    }
    probabilities->scores = conversion->scores;
    *shared = probabilities;
    struct measure divisors = {.fill = fill_softmax_divisors, .subject = conversion->scores};
    return conversion->from_logits
               ? measure_column(scope, divisors, &probabilities->divisors, error)
               : check_distributions(scope, conversion->scores, error);
}

bool class_probabilities_get(const struct scope *scope, const struct problem *problem,
                             const struct class_probabilities **probabilities, struct error *error)
{
    struct conversion conversion = {NULL, config_flag(problem->config, &option_from_logits)};
    return class_scores_get(scope, problem, &conversion.scores, error) &&
           SCOPE_CACHED(scope, CACHE_DATASET, build_probabilities, conversion, probabilities,
                        error);
}

const double *class_probabilities_of(const struct class_probabilities *probabilities,
                                     const struct block *block, const double *scores,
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

bool scores_of_positive(const struct scope *scope, const struct problem *problem,
                        const struct column **column, struct error *error)
{
    if (problem->score) {
        *column = problem->score;
        return problem->against_rest
                   ? problem_require_positive(problem, error)
                   : problem_require_binary(problem,
                                            "one score, in place of score_<class> columns,", error);
    }
    const struct class_scores *scores;
    if (!class_scores_get(scope, problem, &scores, error) ||
        !problem_require_positive(problem, error)) {
        return false;
    }
    if (problem->positive >= problem->table->class_count ||
        scores->column_of_class[problem->positive] == CLASS_NONE) {
        return FAIL(error, "the positive class has no column score_%.*s",
                    TEXT_ARGS(problem_class_name(problem, problem->positive)));
    }
    *column = &scores->columns[scores->column_of_class[problem->positive]];
    return true;
}

static void fill_sigmoid(const struct measure *measure, const struct block *block, double *values)
{
    const double *logits = block_numbers(block, measure->subject, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = 1 / (1 + exp(-logits[i]));
    }
}

/* `parameter` is the index of a score_ column. */
static void fill_softmax(const struct measure *measure, const struct block *block, double *values)
{
    const struct class_probabilities *probabilities = measure->subject;
    const double *column = probabilities->scores->columns[(size_t)measure->parameter].numbers;
    class_probabilities_of(probabilities, block, block_numbers(block, column, values), values);
}

bool scores_as_probabilities(const struct scope *scope, const struct problem *problem,
                             const struct column *column, const double **probabilities,
                             struct error *error)
{
    const struct class_probabilities *by_class = NULL;
    if (column->role == &role_class_scores &&
        !class_probabilities_get(scope, problem, &by_class, error)) {
        return false;
    }
    if (!config_flag(problem->config, &option_from_logits)) {
        *probabilities = column->numbers;
        return check_probabilities(problem->table, column, error);
    }
    struct measure measure = {.fill = fill_sigmoid, .subject = column->numbers};
    if (by_class) {
        measure = (struct measure){.fill = fill_softmax,
                                   .subject = by_class,
                                   .parameter = (double)(column - problem->class_scores)};
    }
    return measure_column(scope, measure, probabilities, error);
}
