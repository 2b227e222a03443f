#include "core/metrics/classification/decisions.h"

#include "core/base/cpu.h"
#include "core/base/number.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/notes.h"

struct cut {
    const double *scores;
    double threshold;
    uint32_t positive, negative;
};

struct cutting {
    struct cut cut;
    uint8_t *narrow;
    uint32_t *wide;
};

VECTORISED static void cut_block(void *user_data, const struct block *block)
{
    const struct cutting *cutting = user_data;
    struct cut cut = cutting->cut;
    const double *scores = cut.scores + block->position;
    size_t count = block->count;
    uint32_t codes[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        codes[i] = scores[i] >= cut.threshold ? cut.positive : cut.negative;
    }
    if (cutting->wide) {
        memcpy(cutting->wide + block->position, codes, count * sizeof *codes);
        return;
    }
    uint8_t *narrow = cutting->narrow + block->position;
    for (size_t i = 0; i < count; i++) {
        narrow[i] = (uint8_t)codes[i];
    }
}

static bool build_cut(const struct scope *scope, const void *key, const void **shared,
                      struct error *error)
{
    struct cutting cutting = {.cut = *(const struct cut *)key};
    struct rows rows = rows_selected(scope);
    struct arena *arena = scope->context->arena;
    if ((cutting.cut.positive | cutting.cut.negative) <= UINT8_MAX) {
        cutting.narrow = ARENA_NEW(arena, uint8_t, rows.selection.count);
    } else {
        cutting.wide = ARENA_NEW(arena, uint32_t, rows.selection.count);
    }
    struct codes *codes = ARENA_NEW(arena, struct codes, 1);
    if (!codes || (!cutting.narrow && !cutting.wide)) {
        return FAIL_MEMORY(error);
    }
    *codes = (struct codes){cutting.narrow, cutting.wide};
    *shared = codes;
    return rows_visit(&rows, cut_block, &cutting, error);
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

static bool cut_scores(const struct scope *scope, const struct problem *problem,
                       const struct column *score, const struct codes **decisions,
                       struct error *error)
{
    const struct option_value *threshold = config_get(problem->config, &option_decision_threshold);
    struct cut cut = {score->numbers, threshold->number, problem->positive, problem->negative};
    if (config_flag(problem->config, &option_from_logits)) {
        if (!scores_as_probabilities(scope, problem, score, &cut.scores, error)) {
            return false;
        }
    } else if (!threshold->given && !check_default_threshold(problem->table, score, error)) {
        return false;
    }
    return SCOPE_CACHED(scope, CACHE_DATASET, build_cut, cut, decisions, error);
}

static bool is_thresholded(const struct problem *problem)
{
    return !problem->prediction && (problem->score || problem->against_rest);
}

static const char *decision_rule(const struct problem *problem)
{
    if (problem->prediction) {
        return "the prediction column";
    }
    return is_thresholded(problem) ? "score >= decision_threshold" : "the largest score_ column";
}

bool decisions_get(const struct scope *scope, const struct problem *problem,
                   const struct codes **decisions, struct error *error)
{
    if (problem->against_rest && !problem_require_positive(problem, error)) {
        return false;
    }
    if (is_thresholded(problem)) {
        const struct column *score;
        return scores_of_positive(scope, problem, &score, error) &&
               cut_scores(scope, problem, score, decisions, error);
    }
    if (config_get(problem->config, &option_decision_threshold)->given) {
        context_warn(scope->context, WARNING_THRESHOLD_UNUSED,
                     "decision_threshold has no effect, since the predicted class is %s",
                     decision_rule(problem));
    }
    if (problem->prediction) {
        *decisions = &problem->prediction->codes;
        return true;
    }
    const struct class_scores *scores;
    if (!class_scores_get(scope, problem, &scores, error)) {
        return false;
    }
    *decisions = &scores->top_classes;
    return true;
}

bool decisions_note(const struct problem *problem, struct metric_output *output,
                    struct error *error)
{
    const struct option_value *threshold = config_get(problem->config, &option_decision_threshold);
    /* The larger of two probabilities is the one past a half. */
    if (problem_is_binary(problem) && !problem->prediction && !is_thresholded(problem) &&
        threshold->number != 0.5) {
        output->doubt = "the larger score_ column decides each row, and not decision_threshold: "
                        "to cut the positive class's column, name it as \"score\" in \"columns\"";
    }
    return NOTE_SETTING(output, "predicted_class", json_string(decision_rule(problem)), error) &&
           problem_note_positive(problem, output, error);
}
