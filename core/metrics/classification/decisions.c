#include "core/metrics/classification/decisions.h"

#include <float.h>

#include "core/base/cpu.h"
#include "core/base/number.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/describe.h"

struct decision_cutoff {
    const double *scores;
    double threshold;
    uint32_t positive, negative;
};

struct cutoff_pass {
    struct decision_cutoff cut;
    uint8_t *narrow;
    uint32_t *wide;
};

VECTORISED static void cut_block(void *user_data, const struct row_block *block)
{
    const struct cutoff_pass *pass = user_data;
    struct decision_cutoff cut = pass->cut;
    const double *scores = cut.scores + block->position;
    size_t count = block->count;
    uint32_t codes[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        codes[i] = scores[i] >= cut.threshold ? cut.positive : cut.negative;
    }
    if (pass->wide) {
        memcpy(pass->wide + block->position, codes, count * sizeof *codes);
        return;
    }
    uint8_t *narrow = pass->narrow + block->position;
    for (size_t i = 0; i < count; i++) {
        narrow[i] = (uint8_t)codes[i];
    }
}

static bool build_cut(const struct scope *scope, const void *key, const void **shared,
                      struct error *error)
{
    struct cutoff_pass pass = {.cut = *(const struct decision_cutoff *)key};
    struct weighted_rows rows = rows_selected(scope);
    struct arena *arena = scope->context->arena;
    if ((pass.cut.positive | pass.cut.negative) <= UINT8_MAX) {
        pass.narrow = ARENA_NEW(arena, uint8_t, rows.selection.count);
    } else {
        pass.wide = ARENA_NEW(arena, uint32_t, rows.selection.count);
    }
    struct codes *codes = ARENA_NEW(arena, struct codes, 1);
    if (!codes || (!pass.narrow && !pass.wide)) {
        return FAIL_MEMORY(error);
    }
    *codes = (struct codes){pass.narrow, pass.wide};
    *shared = codes;
    return rows_visit(&rows, cut_block, &pass, error);
}

/* The default threshold means something only for probabilities. */
static bool check_default_threshold(const struct table *table, const struct column *score,
                                    struct error *error)
{
    size_t row = column_find_outside(table, score, 0, 1);
    if (row == table->row_count) {
        return true;
    }
    error_set(error, ERROR_INPUT,
              "%s is outside 0 to 1, where the default threshold of 0.5 has no meaning: set "
              "decision_threshold (or from_logits) in the metric's config",
              number_exact(score->numbers[row]).text);
    return table_blame_cell(score, row, error);
}

static bool cut_scores(const struct scope *scope, const struct class_task *task,
                       const struct column *score, const struct codes **decisions,
                       struct error *error)
{
    const struct option_value *threshold = config_get(task->config, &option_decision_threshold);
    struct decision_cutoff cut = {score->numbers, threshold->number, task->positive,
                                  task->negative};
    if (config_flag(task->config, &option_from_logits)) {
        if (!scores_as_probabilities(scope, task, score, &cut.scores, error)) {
            return false;
        }
    } else if (!threshold->given && !check_default_threshold(task->table, score, error)) {
        return false;
    }
    /* A 32-bit 0.7 is just under the 64-bit one, yet it reaches a threshold of 0.7. */
    if (score->is_float32 && cut.scores == score->numbers && fabs(cut.threshold) <= FLT_MAX) {
        cut.threshold = (float)cut.threshold;
    }
    return SCOPE_CACHED(scope, CACHE_DATASET, build_cut, cut, decisions, error);
}

static bool is_thresholded(const struct class_task *task)
{
    return !task->prediction && (task->score || task->against_rest ||
                                 config_get(task->config, &option_decision_threshold)->given);
}

static const char *decision_rule(const struct class_task *task)
{
    if (task->prediction) {
        return "the prediction column";
    }
    return is_thresholded(task) ? "score >= decision_threshold" : "the largest score_ column";
}

bool decisions_get(const struct scope *scope, const struct class_task *task,
                   const struct codes **decisions, struct error *error)
{
    if (task->against_rest && !task_require_positive(task, error)) {
        return false;
    }
    if (is_thresholded(task)) {
        const struct column *score;
        return (!task->class_scores || task->against_rest ||
                task_require_binary(task, "decision_threshold", error)) &&
               scores_of_positive(scope, task, &score, error) &&
               cut_scores(scope, task, score, decisions, error);
    }
    if (task->prediction) {
        *decisions = &task->prediction->codes;
        return true;
    }
    const struct class_scores *scores;
    if (!class_scores_get(scope, task, &scores, error)) {
        return false;
    }
    *decisions = &scores->top_classes;
    return true;
}

bool decisions_report(const struct class_task *task, struct metric_output *output,
                      struct error *error)
{
    if (config_get(task->config, &option_decision_threshold)->given) {
        output->basis = "the stated decision_threshold";
    }
    return ADD_TO_PROTOCOL(output, "predicted_class", json_string(decision_rule(task)), error) &&
           task_report_positive(task, output, error);
}
