#include "core/metrics/classification/misranked.h"

#include <sys/param.h>

#include "core/base/sort.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/measure.h"

enum side {
    NEGATIVE,
    POSITIVE
};

static enum side side_of(const struct problem *problem, size_t row)
{
    return codes_at(problem->label->codes, row) == problem->positive ? POSITIVE : NEGATIVE;
}

/* `order` has the rows by rising score, and `keys` those scores. */
static void share_losses(const struct problem *problem, const struct rows *rows,
                         const uint64_t *keys, const uint32_t *order, double *losses)
{
    size_t count = rows->selection.count;
    double all[2] = {0}, below[2] = {0};
    for (size_t i = 0; i < count; i++) {
        all[side_of(problem, order[i])] += rows_weight(rows, order[i]);
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        double before[2] = {below[NEGATIVE], below[POSITIVE]};
        for (; end < count && keys[end] == keys[start]; end++) {
            below[side_of(problem, order[end])] += rows_weight(rows, order[end]);
        }
        double shares[2] = {
            [NEGATIVE] = (before[POSITIVE] + below[POSITIVE]) / 2 / all[POSITIVE],
            [POSITIVE] = 1 - (before[NEGATIVE] + below[NEGATIVE]) / 2 / all[NEGATIVE],
        };
        for (size_t i = start; i < end; i++) {
            double share = shares[side_of(problem, order[i])];
            losses[order[i]] = MAX(share, 0);
        }
    }
}

bool misranked_shares(const struct rows *rows, const struct problem *problem,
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
    share_losses(problem, rows, keys, order, losses);
    return true;
}

static void fill_shortfall(const struct measure *measure, const struct block *block, double *values)
{
    const struct class_scores *scores = measure->subject;
    uint32_t columns[BLOCK_ROWS];
    class_scores_of_labels(scores, block, columns, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = scores->top_scores[block_row(block, i)] - values[i];
    }
}

static bool find_misranked(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    struct problem problem;
    if (!problem_get(scope, config, READS_LABEL | READS_SCORES, &problem, error)) {
        return false;
    }
    if (problem.score) {
        struct rows rows = rows_weighted(scope);
        return misranked_shares(&rows, &problem, problem.score, losses, error);
    }
    const struct class_scores *scores;
    return class_scores_get(scope, &problem, &scores, error) &&
           measure_losses(scope, (struct measure){.fill = fill_shortfall, .subject = scores},
                          losses, error);
}

const struct explainer misranked_explainer = {
    .loss = "share of the other class that it is misranked against (with score_ columns: how far "
            "the label's score is below the top one)",
    .losses = find_misranked,
    .describe = classification_describe,
};
