#include "core/metrics/calibration/forecast.h"

#include "core/base/cpu.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/tabular/measure.h"
#include "core/metrics/tabular/notes.h"

enum {
    READS = READS_LABEL | READS_SCORES | READS_ALL_CLASSES
};

const struct role role_confidence = {
    .name = "confidence", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS};

bool forecast_plan(struct column_plan *plan, bool allows_confidence, struct error *error)
{
    bool has_score = plan->offers(plan, &role_score);
    bool has_class_scores = !has_score && plan->offers(plan, &role_class_scores);
    if (!allows_confidence || has_class_scores || !plan->offers(plan, &role_confidence) ||
        (has_score && !plan->offers(plan, &role_prediction))) {
        return classification_plan(plan, READS, error);
    }
    /* Whether a score will do depends on the number of classes, which is not known yet. */
    return plan_require_all(plan, ROLES(&role_prediction, &role_confidence), error) &&
           classification_plan(plan, has_score ? READS : 0, error);
}

bool forecast_get_problem(const struct scope *scope, const struct config *config,
                          bool allows_confidence, struct problem *problem, struct error *error)
{
    if (!problem_get(scope, config, READS, problem, error)) {
        return false;
    }
    if (problem->class_scores || !allows_confidence ||
        !table_column(problem->table, &role_confidence)) {
        return true;
    }
    struct problem predicted;
    if (!problem_get(scope, config, READS_LABEL | READS_DECISIONS, &predicted, error)) {
        return false;
    }
    if (!problem->score || !problem_is_binary(&predicted)) {
        *problem = predicted;
    }
    return true;
}

enum claim {
    CLAIM_POSITIVE,
    CLAIM_TOP_CLASS,
    CLAIM_PREDICTION
};

static enum claim claim_of(const struct problem *problem)
{
    if (problem->class_scores) {
        return problem_is_binary(problem) ? CLAIM_POSITIVE : CLAIM_TOP_CLASS;
    }
    return problem->score ? CLAIM_POSITIVE : CLAIM_PREDICTION;
}

static void fill_top_probability(const struct measure *measure, const struct block *block,
                                 double *values)
{
    const struct class_probabilities *probabilities = measure->subject;
    const double *tops = block_numbers(block, probabilities->scores->top_scores, values);
    class_probabilities_of(probabilities, block, tops, values);
}

static bool claim_top_class(const struct scope *scope, const struct problem *problem,
                            struct forecast *forecast, struct error *error)
{
    const struct class_probabilities *probabilities;
    if (!class_probabilities_get(scope, problem, &probabilities, error)) {
        return false;
    }
    forecast->claims = &probabilities->scores->top_classes;
    forecast->confidences = probabilities->scores->top_scores;
    struct measure softmax = {.fill = fill_top_probability, .subject = probabilities};
    return !probabilities->divisors ||
           measure_column(scope, softmax, &forecast->confidences, error);
}

static bool find_forecast(const struct scope *scope, const struct problem *problem,
                          struct forecast *forecast, struct error *error)
{
    const struct column *column = table_column(problem->table, &role_confidence);
    switch (claim_of(problem)) {
    case CLAIM_TOP_CLASS:
        return claim_top_class(scope, problem, forecast, error);
    case CLAIM_PREDICTION:
        forecast->claims = &problem->prediction->codes;
        break;
    case CLAIM_POSITIVE:
        forecast->positive = problem->positive;
        if (!scores_of_positive(scope, problem, &column, error)) {
            return false;
        }
        break;
    }
    return scores_as_probabilities(scope, problem, column, &forecast->confidences, error);
}

bool forecast_get(const struct scope *scope, const struct problem *problem,
                  const struct forecast **forecast, struct error *error)
{
    struct forecast found = {.labels = &problem->label->codes};
    return find_forecast(scope, problem, &found, error) &&
           measure_subject(scope, &found, sizeof found, (const void **)forecast, error);
}

VECTORISED void forecast_outcomes(const struct forecast *forecast, const struct block *block,
                                  uint32_t *restrict outcomes)
{
    size_t count = block->count;
    block_codes(block, *forecast->labels, outcomes);
    if (!forecast->claims) {
        uint32_t positive = (uint32_t)forecast->positive;
        for (size_t i = 0; i < count; i++) {
            outcomes[i] = outcomes[i] == positive;
        }
        return;
    }
    uint32_t claims[BLOCK_ROWS];
    block_codes(block, *forecast->claims, claims);
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = outcomes[i] == claims[i];
    }
}

bool forecast_note(const struct problem *problem, struct metric_output *output, struct error *error)
{
    static const char *const names[] = {
        [CLAIM_POSITIVE] = "the positive class",
        [CLAIM_TOP_CLASS] = "the top-scoring class",
        [CLAIM_PREDICTION] = "the prediction",
    };
    enum claim claim = claim_of(problem);
    output->basis = names[claim];
    return NOTE_SETTING(output, "confidence_of", json_string(names[claim]), error) &&
           (claim != CLAIM_POSITIVE || problem_note_positive(problem, output, error));
}
