/* Metrics of the score that the model gave to each row's own label. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/row_function.h"

#define LEAST_PROBABILITY 0x1p-52

static const struct option option_k = {
    .name = "k",
    .type = OPTION_INTEGER,
    .help = "How many of the highest-scoring classes may hold the label. It must be below the "
            "number of classes for a check to pass.",
    .fallback = "5",
    .min = 1,
    .max = 1e9,
};

static void negative_logs(const double *probabilities, size_t count, double *losses)
{
    for (size_t i = 0; i < count; i++) {
        double probability = probabilities[i];
        probability = MAX(LEAST_PROBABILITY, probability);
        probability = MIN(1 - LEAST_PROBABILITY, probability);
        losses[i] = -log(probability);
    }
}

/* `inputs` is the positive class's probabilities, and `parameter` its code. */
static void fill_binary_log_loss(const struct row_function *function, const struct row_block *block,
                                 double *values)
{
    uint32_t labels[BLOCK_ROWS];
    block_codes(block, table_column(function->table, &role_label)->codes, labels);
    const double *probabilities = block_numbers(block, function->inputs, values);
    for (size_t i = 0; i < block->count; i++) {
        double is_negative = labels[i] != (uint32_t)function->parameter;
        values[i] = fabs(is_negative - probabilities[i]);
    }
    negative_logs(values, block->count, values);
}

static void fill_class_log_loss(const struct row_function *function, const struct row_block *block,
                                double *values)
{
    const struct class_probabilities *probabilities = function->inputs;
    uint32_t columns[BLOCK_ROWS];
    class_scores_of_labels(probabilities->scores, block, columns, values);
    negative_logs(class_probabilities_of(probabilities, block, values, values), block->count,
                  values);
}

static bool log_loss_function(const struct scope *scope, const struct config *config,
                              struct class_task *task, struct row_function *function,
                              struct error *error)
{
    if (!task_get(scope, config, READS_LABEL | READS_SCORES, task, error)) {
        return false;
    }
    if (task->class_scores) {
        const struct class_probabilities *probabilities;
        if (!class_probabilities_get(scope, task, &probabilities, error)) {
            return false;
        }
        *function = (struct row_function){.fill = fill_class_log_loss, .inputs = probabilities};
        return true;
    }
    const struct column *score;
    const double *probabilities;
    if (!scores_of_positive(scope, task, &score, error) ||
        !scores_as_probabilities(scope, task, score, &probabilities, error)) {
        return false;
    }
    *function =
        (struct row_function){fill_binary_log_loss, probabilities, task->positive, task->table};
    return true;
}

static bool plan_log_loss(const struct metric *metric, const struct config *config,
                          struct column_plan *plan, struct error *error)
{
    (void)metric;
    return classification_plan(plan, config, READS_SCORES, error);
}

static bool compute_log_loss(const struct metric *metric, const struct scope *scope,
                             const struct config *config, struct metric_output *output,
                             struct error *error)
{
    (void)metric;
    struct class_task task;
    struct row_function function;
    return log_loss_function(scope, config, &task, &function, error) &&
           row_function_mean(scope, function, reason_overflow, &output->score, error) &&
           task_report_positive(&task, output, error);
}

static bool find_log_losses(const struct scope *scope, const struct config *config, double *losses,
                            struct error *error)
{
    struct class_task task;
    struct row_function function;
    return log_loss_function(scope, config, &task, &function, error) &&
           row_function_losses(scope, function, losses, error);
}

/* How many places past the top `parameter` the label ranks. */
VECTORISED static void fill_places_short(const struct row_function *function,
                                         const struct row_block *block, double *restrict values)
{
    const struct class_scores *scores = function->inputs;
    size_t count = block->count;
    uint32_t own_columns[BLOCK_ROWS], ahead[BLOCK_ROWS] = {0};
    double own_scores[BLOCK_ROWS], buffer[BLOCK_ROWS];
    class_scores_of_labels(scores, block, own_columns, own_scores);
    for (uint32_t column = 0; column < scores->count; column++) {
        const double *rivals = block_numbers(block, scores->columns[column].numbers, buffer);
        for (size_t i = 0; i < count; i++) {
            ahead[i] += (rivals[i] > own_scores[i]) |
                        ((rivals[i] == own_scores[i]) & (column < own_columns[i]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        double places = ahead[i] + 1 - function->parameter;
        values[i] = MAX(places, 0);
    }
}

static void fill_in_top(const struct row_function *function, const struct row_block *block,
                        double *values)
{
    fill_places_short(function, block, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = values[i] == 0;
    }
}

static bool plan_top_k(const struct metric *metric, const struct config *config,
                       struct column_plan *plan, struct error *error)
{
    if (plan->offers(plan, &role_score)) {
        return FAIL(error,
                    "%s needs a score_<class> column for each class; a table that has a score "
                    "column is read without them",
                    metric->name);
    }
    return plan->require(plan, &role_class_scores, error) &&
           classification_plan(plan, config, READS_SCORES, error);
}

static bool top_k_scores(const struct scope *scope, const struct config *config,
                         const struct class_scores **scores, struct error *error)
{
    struct class_task task;
    return task_get(scope, config, READS_LABEL | READS_SCORES, &task, error) &&
           class_scores_get(scope, &task, scores, error);
}

static bool compute_top_k(const struct metric *metric, const struct scope *scope,
                          const struct config *config, struct metric_output *output,
                          struct error *error)
{
    const struct class_scores *scores;
    if (!top_k_scores(scope, config, &scores, error)) {
        return false;
    }
    double k = config_number(config, &option_k);
    if (k >= (double)scores->count) {
        context_warn(scope->context, WARNING_K_COVERS_ALL_CLASSES,
                     "%s is 1 for any model, since k is %.0f and there are %zu classes",
                     metric->name, k, scores->count);
    }
    struct row_function in_top = {.fill = fill_in_top, .inputs = scores, .parameter = k};
    return row_function_share(scope, in_top, &output->score, error);
}

static bool find_places_short(const struct scope *scope, const struct config *config,
                              double *losses, struct error *error)
{
    const struct class_scores *scores;
    if (!top_k_scores(scope, config, &scores, error)) {
        return false;
    }
    struct row_function places = {
        .fill = fill_places_short, .inputs = scores, .parameter = config_number(config, &option_k)};
    return row_function_losses(scope, places, losses, error);
}

static const struct metric metrics[] = {
    {
        .name = "log_loss",
        .display_name = "Log loss",
        .keywords =
            STRINGS("log-loss", "logloss", "cross-entropy", "negative log-likelihood", "NLL"),
        .description = "The cross-entropy of the predicted probabilities, which punishes "
                       "confident mistakes most.",
        .methodology = "The mean of -ln(p), where p is the probability given to the row's label, "
                       "as sklearn.metrics.log_loss. So that the loss is finite, p is kept between "
                       "2^-52 and 1 - 2^-52. Rows are not rescaled to sum to 1.",
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .options = OPTIONS(&option_positive_label, &option_from_logits),
        .protocol = "{\"logarithm\": \"natural\", \"clip\": \"2^-52\"}",
        .required_columns = STRINGS("label", "score or score_<class>"),
        .example = {.dataset = "{\"table\": {\"text\": \"label,score\\n1,0.5\\n0,0.75\\n\"}}",
                    .value = 1.0397207708399179,
                    .explanation = "The labels were given 0.5 and 0.25: (ln 2 + ln 4) / 2."},
        .plan = plan_log_loss,
        .compute = compute_log_loss,
        .explainer =
            &(const struct explainer){"log loss", find_log_losses, classification_describe},
    },
    {
        .name = "top_k_accuracy",
        .display_name = "Top-k accuracy",
        .keywords = STRINGS("top-5", "top-3", "hits at k"),
        .description = "The share of rows whose label is among the k highest-scoring classes.",
        .methodology = "As sklearn.metrics.top_k_accuracy_score, except that tied scores go to the "
                       "leftmost column, as they do for the predicted class.",
        .max = 1,
        .options = OPTIONS(&option_k, &option_from_logits),
        .protocol = "{\"ties\": \"leftmost column\"}",
        .required_columns = STRINGS("label", "score_<class>"),
        .example = {.dataset = "{\"table\": {\"text\": \"label,score_a,score_b,score_c\\n"
                               "b,0.5,0.3,0.2\\nc,0.6,0.3,0.1\\n\"}}",
                    .config = "{\"k\": 2}",
                    .value = 0.5,
                    .explanation = "The first label ranks second and the other third."},
        .plan = plan_top_k,
        .compute = compute_top_k,
        .explainer = &(const struct explainer){"places by which the label misses the top k",
                                               find_places_short, classification_describe},
    },
};

const struct metric_set classification_likelihood_metrics = {
    &classification_family, "label_scores", metrics, COUNT_OF(metrics), METRIC_POINTWISE};
