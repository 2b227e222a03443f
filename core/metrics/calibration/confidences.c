#include "core/metrics/calibration/confidences.h"

#include "core/base/cpu.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/row_function.h"

enum {
    READS = READS_LABEL | READS_SCORES | READS_ALL_CLASSES
};

const struct role role_confidence = {
    .name = "confidence", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS};

bool confidences_plan(struct column_plan *plan, const struct config *config, bool allows_confidence,
                      struct error *error)
{
    bool has_score = plan->offers(plan, &role_score);
    bool has_class_scores = !has_score && plan->offers(plan, &role_class_scores);
    if (!allows_confidence || has_class_scores || !plan->offers(plan, &role_confidence) ||
        (has_score && !plan->offers(plan, &role_prediction))) {
        return classification_plan(plan, config, READS, error);
    }
    /* Whether a score will do depends on the number of classes, which is not known yet. */
    return plan_require_all(plan, ROLES(&role_prediction, &role_confidence), error) &&
           classification_plan(plan, config, has_score ? READS : 0, error);
}

bool confidences_get_task(const struct scope *scope, const struct config *config,
                          bool allows_confidence, struct class_task *task, struct error *error)
{
    if (!task_get(scope, config, READS, task, error)) {
        return false;
    }
    if (task->class_scores || !allows_confidence || !table_column(task->table, &role_confidence)) {
        return true;
    }
    struct class_task predicted;
    if (!task_get(scope, config, READS_LABEL | READS_DECISIONS, &predicted, error)) {
        return false;
    }
    if (!task->score || !task_is_binary(&predicted)) {
        *task = predicted;
    }
    return true;
}

enum confidence_source {
    OF_POSITIVE_CLASS,
    OF_TOP_CLASS,
    OF_PREDICTION
};

static enum confidence_source source_of(const struct class_task *task)
{
    if (task->class_scores) {
        return task_is_binary(task) ? OF_POSITIVE_CLASS : OF_TOP_CLASS;
    }
    return task->score ? OF_POSITIVE_CLASS : OF_PREDICTION;
}

static void fill_top_probability(const struct row_function *function, const struct row_block *block,
                                 double *values)
{
    const struct class_probabilities *probabilities = function->inputs;
    const double *tops = block_numbers(block, probabilities->scores->top_scores, values);
    class_probabilities_of(probabilities, block, tops, values);
}

static bool use_top_class(const struct scope *scope, const struct class_task *task,
                          struct calibration_input *input, struct error *error)
{
    const struct class_probabilities *probabilities;
    if (!class_probabilities_get(scope, task, &probabilities, error)) {
        return false;
    }
    input->classes = &probabilities->scores->top_classes;
    input->confidences = probabilities->scores->top_scores;
    struct row_function softmax = {.fill = fill_top_probability, .inputs = probabilities};
    return !probabilities->divisors ||
           row_function_values(scope, softmax, &input->confidences, error);
}

static bool find_input(const struct scope *scope, const struct class_task *task,
                       struct calibration_input *input, struct error *error)
{
    const struct column *column = table_column(task->table, &role_confidence);
    switch (source_of(task)) {
    case OF_TOP_CLASS:
        return use_top_class(scope, task, input, error);
    case OF_PREDICTION:
        input->classes = &task->prediction->codes;
        break;
    case OF_POSITIVE_CLASS:
        input->positive = task->positive;
        if (!scores_of_positive(scope, task, &column, error)) {
            return false;
        }
        break;
    }
    return scores_as_probabilities(scope, task, column, &input->confidences, error);
}

bool confidences_get(const struct scope *scope, const struct class_task *task,
                     const struct calibration_input **input, struct error *error)
{
    struct calibration_input found = {.labels = &task->label->codes};
    return find_input(scope, task, &found, error) &&
           keep_for_dataset(scope, &found, sizeof found, (const void **)input, error);
}

VECTORISED void confidences_outcomes(const struct calibration_input *input,
                                     const struct row_block *block, uint32_t *restrict outcomes)
{
    size_t count = block->count;
    block_codes(block, *input->labels, outcomes);
    if (!input->classes) {
        uint32_t positive = (uint32_t)input->positive;
        for (size_t i = 0; i < count; i++) {
            outcomes[i] = outcomes[i] == positive;
        }
        return;
    }
    uint32_t classes[BLOCK_ROWS];
    block_codes(block, *input->classes, classes);
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = outcomes[i] == classes[i];
    }
}

bool confidences_report(const struct class_task *task, struct metric_output *output,
                        struct error *error)
{
    static const char *const names[] = {
        [OF_POSITIVE_CLASS] = "the positive class",
        [OF_TOP_CLASS] = "the top-scoring class",
        [OF_PREDICTION] = "the prediction",
    };
    enum confidence_source source = source_of(task);
    output->basis = names[source];
    return ADD_TO_PROTOCOL(output, "confidence_of", json_string(names[source]), error) &&
           (source != OF_POSITIVE_CLASS || task_report_positive(task, output, error));
}
