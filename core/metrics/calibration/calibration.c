/* Calibration errors and the Brier score: whether probabilities match observed frequencies. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/sum.h"
#include "core/metrics/calibration/bins.h"
#include "core/metrics/chart.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/classification/suspect.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/row_function.h"

enum calibration_metric {
    EXPECTED_ERROR,
    MAXIMUM_ERROR,
    BRIER
};

static bool plan_calibration(const struct metric *metric, const struct config *config,
                             struct column_plan *plan, struct error *error)
{
    return confidences_plan(plan, config, metric->which != BRIER, error);
}

static bool find_bins(const struct scope *scope, const struct config *config,
                      struct class_task *task, const struct confidence_bins **bins,
                      struct error *error)
{
    const struct calibration_input *input;
    return confidences_get_task(scope, config, true, task, error) &&
           confidences_get(scope, task, &input, error) &&
           bins_get(scope, config, input, bins, error);
}

static bool compute_gaps(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    struct class_task task;
    const struct confidence_bins *bins;
    if (!find_bins(scope, config, &task, &bins, error)) {
        return false;
    }
    struct sum gaps = {0}, weight = {0};
    double widest = 0;
    for (size_t i = 0; i < bins->count; i++) {
        const struct confidence_bin *bin = &bins->bins[i];
        double gap = fabs(bin->came_true - bin->confidence);
        sum_add(&gaps, gap);
        sum_add(&weight, bin->weight);
        widest = fmax(widest, gap / bin->weight);
    }
    output->score = score_ratio(sum_value(gaps), sum_value(weight), reason_no_rows);
    if (metric->which == MAXIMUM_ERROR && !output->score.reason) {
        output->score.value = widest;
    }
    suspect_constant_scores(scope, &task);
    return confidences_report(&task, output, error);
}

VECTORISED static void fill_squared_gap(const struct row_function *function,
                                        const struct row_block *block, double *restrict values)
{
    const struct calibration_input *input = function->inputs;
    double buffer[BLOCK_ROWS];
    uint32_t outcomes[BLOCK_ROWS];
    const double *confidences = block_numbers(block, input->confidences, buffer);
    confidences_outcomes(input, block, outcomes);
    for (size_t i = 0, count = block->count; i < count; i++) {
        double gap = confidences[i] - (int32_t)outcomes[i];
        values[i] = gap * gap;
    }
}

VECTORISED static void fill_squared_class_gaps(const struct row_function *function,
                                               const struct row_block *block,
                                               double *restrict values)
{
    const struct class_probabilities *probabilities = function->inputs;
    const struct class_scores *scores = probabilities->scores;
    size_t count = block->count;
    double buffer[BLOCK_ROWS];
    uint32_t labels[BLOCK_ROWS];
    block_codes(block, scores->label->codes, labels);
    memset(values, 0, count * sizeof *values);
    for (size_t index = 0; index < scores->count; index++) {
        const struct column *column = &scores->columns[index];
        uint32_t class = column->suffix_class;
        const double *stated = class_probabilities_of(
            probabilities, block, block_numbers(block, column->numbers, buffer), buffer);
        for (size_t i = 0; i < count; i++) {
            double gap = stated[i] - (labels[i] == class);
            values[i] += gap * gap;
        }
    }
}

/* The squared gap between each row's probabilities and what happened. */
static bool find_squared_gaps(const struct scope *scope, const struct class_task *task,
                              struct row_function *function, struct error *error)
{
    if (task->class_scores && !task_is_binary(task)) {
        const struct class_probabilities *probabilities;
        if (!class_probabilities_get(scope, task, &probabilities, error)) {
            return false;
        }
        *function = (struct row_function){.fill = fill_squared_class_gaps, .inputs = probabilities};
        return true;
    }
    const struct calibration_input *input;
    if (!confidences_get(scope, task, &input, error)) {
        return false;
    }
    *function = (struct row_function){.fill = fill_squared_gap, .inputs = input};
    return true;
}

static bool compute_brier(const struct metric *metric, const struct scope *scope,
                          const struct config *config, struct metric_output *output,
                          struct error *error)
{
    (void)metric;
    struct class_task task;
    struct row_function function;
    if (!confidences_get_task(scope, config, false, &task, error) ||
        !find_squared_gaps(scope, &task, &function, error) ||
        !row_function_mean(scope, function, reason_overflow, &output->score, error)) {
        return false;
    }
    output->basis =
        task_is_binary(&task) ? "the positive class (0 to 1)" : "the sum over classes (0 to 2)";
    return ADD_TO_PROTOCOL(output, "terms", json_string(output->basis), error) &&
           task_report_positive(&task, output, error);
}

static bool find_losses(const struct scope *scope, const struct config *config, double *losses,
                        struct error *error)
{
    struct class_task task;
    struct row_function function;
    return confidences_get_task(scope, config, true, &task, error) &&
           find_squared_gaps(scope, &task, &function, error) &&
           row_function_losses(scope, function, losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    const struct column *confidence = table_column(scope_table(scope), &role_confidence);
    return classification_describe(scope, config, unit, facts, error) &&
           (!confidence ||
            describe_add(facts, "confidence", json_of_number(confidence->numbers[unit]), error));
}

static const struct explainer squared_gaps = {"squared gap between probability and outcome",
                                              find_losses, describe};

/* Each point is a bin's mean confidence, how often it came true, and its size. */
static bool build_reliability(const struct scope *scope, const struct config *config,
                              json_t **chart, struct error *error)
{
    struct class_task task;
    const struct confidence_bins *bins;
    if (!find_bins(scope, config, &task, &bins, error)) {
        return false;
    }
    double points[CHART_POINT_LIMIT][3];
    size_t count = MIN(bins->count, CHART_POINT_LIMIT);
    for (size_t point = 0, next = 0; point < count; point++) {
        struct confidence_bin merged = {0};
        for (; next < (point + 1) * bins->count / count; next++) {
            merged.weight += bins->bins[next].weight;
            merged.confidence += bins->bins[next].confidence;
            merged.came_true += bins->bins[next].came_true;
        }
        points[point][0] = merged.confidence / merged.weight;
        points[point][1] = merged.came_true / merged.weight;
        points[point][2] = merged.weight;
    }
    json_t *lines = chart_lines("Reliability curve", "mean confidence", "share that came true",
                                FRAME_UNIT_DIAGONAL);
    return chart_finish(lines, chart_add_series(lines, TEXT("model"), points[0], count, 3), chart,
                        error);
}

static const struct detail reliability = {.name = "reliability_curve", .build = build_reliability};

static const struct family family = {
    .name = "calibration",
    .display_name = "Calibration",
    .data = DATA_TABLE,
    .reference = "scikit-learn, calibration_curve and brier_score_loss; Guo et al. (2017), On "
                 "Calibration of Modern Neural Networks",
    .schema = "table_v1",
    .task_type = "classification",
    .required_columns = STRINGS("label", "score, score_<class>, or prediction and confidence"),
    .roles = ROLES(TASK_ROLES, &role_confidence, &role_weight),
};

#define EXAMPLE_DATASET                                                                            \
    "{\"table\": {\"text\": \"label,score\\n0,0.1\\n0,0.3\\n1,0.6\\n1,0.9\\n0,0.9\\n\"}}"

#define BINNED                                                                                     \
    .direction = LOWER_IS_BETTER, .max = 1,                                                        \
    .options =                                                                                     \
        OPTIONS(&option_bins, &option_binning, &option_positive_label, &option_from_logits),       \
    .protocol = "{\"bin_edges\": \"belong to the bin beneath\"}", .plan = plan_calibration,        \
    .compute = compute_gaps, .details = DETAILS(&reliability), .explainer = &squared_gaps

#define GAPS                                                                                       \
    "Rows are put into bins by confidence, as in sklearn.calibration.calibration_curve. With two " \
    "classes, the confidence is the positive class's score. With more, it is the largest "         \
    "`score_<class>`, or the `confidence` column if there are none. A bin's gap is the "           \
    "difference between its mean confidence and the share of its rows that came true. "

static const struct metric metrics[] = {
    {
        .name = "ece",
        .display_name = "Expected calibration error",
        .keywords = STRINGS("reliability diagram", "calibration curve"),
        .description = "How far confidence is from accuracy, on average.",
        .methodology = GAPS "The value is the mean gap, weighted by bin size (Guo et al., 2017).",
        .example = {.dataset = EXAMPLE_DATASET,
                    .config = "{\"bins\": 2}",
                    .value = 0.16,
                    .explanation = "Two rows have the gap |0 - 0.2| and three have |2/3 - 0.8|: "
                                   "(0.4 + 0.4) / 5."},
        .which = EXPECTED_ERROR,
        BINNED,
    },
    {
        .name = "mce",
        .display_name = "Maximum calibration error",
        .description = "How far confidence is from accuracy, in the worst bin.",
        .methodology = GAPS "The value is the largest gap of a bin with rows (Guo et al., 2017).",
        .example = {.dataset = EXAMPLE_DATASET,
                    .config = "{\"bins\": 2}",
                    .value = 0.2,
                    .explanation = "The two bins have the gaps |0 - 0.2| and |2/3 - 0.8|."},
        .which = MAXIMUM_ERROR,
        BINNED,
    },
    {
        .name = "brier",
        .display_name = "Brier score",
        .keywords = STRINGS("quadratic score"),
        .description = "The mean squared error of the predicted probabilities.",
        .methodology =
            "As sklearn.metrics.brier_score_loss. With two classes, it is the mean of (score - "
            "outcome)^2, where the outcome is 1 or 0, and it runs from 0 to 1. With more, each "
            "row's squares are summed over the classes, so it runs from 0 to 2.",
        .direction = LOWER_IS_BETTER,
        .max = 2,
        .options = OPTIONS(&option_positive_label, &option_from_logits),
        .required_columns = STRINGS("label", "score or score_<class>"),
        .example = {.dataset = EXAMPLE_DATASET,
                    .value = 0.216,
                    .explanation = "(0.01 + 0.09 + 0.16 + 0.01 + 0.81) / 5."},
        .plan = plan_calibration,
        .compute = compute_brier,
        .which = BRIER,
        .explainer = &squared_gaps,
    },
};

const struct metric_set calibration_metrics = {&family, "calibration", metrics, COUNT_OF(metrics),
                                               METRIC_POINTWISE};
