#include "core/metrics/classification/misranked.h"

#include <sys/param.h>

#include "core/base/sort.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/row_function.h"

enum binary_class {
    NEGATIVE,
    POSITIVE
};

static enum binary_class side_of(const struct class_task *task, size_t row)
{
    return codes_at(task->label->codes, row) == task->positive ? POSITIVE : NEGATIVE;
}

/* `order` has the rows by rising score, and `keys` those scores. */
static void share_losses(const struct class_task *task, const struct weighted_rows *rows,
                         const uint64_t *keys, const uint32_t *order, double *losses)
{
    size_t count = rows->selection.count;
    double all[2] = {0}, below[2] = {0};
    for (size_t i = 0; i < count; i++) {
        all[side_of(task, order[i])] += rows_weight(rows, order[i]);
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        double before[2] = {below[NEGATIVE], below[POSITIVE]};
        for (; end < count && keys[end] == keys[start]; end++) {
            below[side_of(task, order[end])] += rows_weight(rows, order[end]);
        }
        double shares[2] = {
            [NEGATIVE] = (before[POSITIVE] + below[POSITIVE]) / 2 / all[POSITIVE],
            [POSITIVE] = 1 - (before[NEGATIVE] + below[NEGATIVE]) / 2 / all[NEGATIVE],
        };
        for (size_t i = start; i < end; i++) {
            double share = shares[side_of(task, order[i])];
            losses[order[i]] = MAX(share, 0);
        }
    }
}

bool misranked_shares(const struct weighted_rows *rows, const struct class_task *task,
                      const struct column *scores, double *losses, struct error *error)
{
    size_t count = rows->selection.count;
    uint64_t *keys = ARENA_NEW(rows->context->arena, uint64_t, count);
    uint32_t *order = ARENA_NEW(rows->context->arena, uint32_t, count);
    if (!keys || !order) {
        return FAIL_MEMORY(error);
    }
    for (size_t row = 0; row < count; row++) {
        keys[row] = sort_key_of_number(scores->numbers[row]);
        order[row] = (uint32_t)row;
    }
    if (!sort_by_keys(rows->context, keys, order, count, error)) {
        return false;
    }
    share_losses(task, rows, keys, order, losses);
    return true;
}

static void fill_shortfall(const struct row_function *function, const struct row_block *block,
                           double *values)
{
    const struct class_scores *scores = function->inputs;
    uint32_t columns[BLOCK_ROWS];
    class_scores_of_labels(scores, block, columns, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = scores->top_scores[block_row(block, i)] - values[i];
    }
}

static bool find_misranked(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    struct class_task task;
    if (!task_get(scope, config, READS_LABEL | READS_SCORES, &task, error)) {
        return false;
    }
    struct weighted_rows rows = rows_weighted(scope);
    if (task.score) {
        return misranked_shares(&rows, &task, task.score, losses, error);
    }
    const struct class_scores *scores;
    if (!class_scores_get(scope, &task, &scores, error)) {
        return false;
    }
    task.positive = explained_class_code(scope);
    if (task.positive != CLASS_NONE && scores->column_of_class[task.positive] != CLASS_NONE) {
        return misranked_shares(
            &rows, &task, &scores->columns[scores->column_of_class[task.positive]], losses, error);
    }
    return row_function_losses(
        scope, (struct row_function){.fill = fill_shortfall, .inputs = scores}, losses, error);
}

const struct explainer misranked_explainer = {
    .loss = "the share of the other class's rows that are ranked on the wrong side of this row. "
            "With over two classes, how far its label's score is below its top score",
    .losses = find_misranked,
    .describe = classification_describe,
};
