/* Metrics of a single number forecast for each row. */
#include "core/base/cpu.h"
#include "core/metrics/regression/errors.h"
#include "core/metrics/regression/forecasts.h"
#include "core/metrics/tabular/describe.h"

static bool plan_point(const struct metric *metric, const struct config *config,
                       struct column_plan *plan, struct error *error)
{
    (void)metric;
    (void)config;
    return plan->require(plan, &role_actual, error) && forecasts_plan_point(plan, error) &&
           plan_weighted_rows(plan, error);
}

static bool compute_mean_error(const struct metric *metric, const struct scope *scope,
                               const struct config *config, struct metric_output *output,
                               struct error *error)
{
    (void)config;
    static const char *const reasons[] = {
        [SIGNED_ERROR] = reason_overflow,
        [ABSOLUTE_ERROR] = reason_overflow,
        [SQUARED_ERROR] = reason_overflow,
        [PERCENTAGE_ERROR] = "a label is 0, or too near 0 to divide by",
        [SYMMETRIC_PERCENTAGE_ERROR] = "a label and its prediction are both 0",
    };
    enum error_form form = (enum error_form)metric->which;
    const struct point_forecast *inputs;
    if (!forecasts_get_inputs(scope, output, &inputs, error) ||
        !row_function_mean(scope, errors_function(inputs, form), reasons[form], &output->score,
                           error)) {
        return false;
    }
    if (form == SQUARED_ERROR) {
        output->score.value = sqrt(output->score.value);
    }
    return true;
}

static void fill_size(const struct row_function *function, const struct row_block *block,
                      double *values)
{
    const double *numbers = block_numbers(block, function->inputs, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = fabs(numbers[i]);
    }
}

static bool compute_wape(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    (void)metric;
    (void)config;
    struct weighted_rows rows = rows_weighted(scope);
    const struct point_forecast *inputs;
    struct weighted_sum errors, labels;
    if (!forecasts_get_inputs(scope, output, &inputs, error) ||
        !row_function_sum(scope, &rows, errors_function(inputs, ABSOLUTE_ERROR), &errors, error) ||
        !row_function_sum(scope, &rows,
                          (struct row_function){.fill = fill_size, .inputs = inputs->actual},
                          &labels, error)) {
        return false;
    }
    output->score = score_of_ratio_of_sums(errors, labels, "every label is 0");
    output->score.value *= 100;
    return true;
}

/* Sums the labels' deviations. They are measured from one of the labels, so that a large common
 * offset costs no precision. */
struct label_variance {
    const double *actual;
    double origin;
    double mean; /* less the origin */
};

enum {
    DEVIATIONS,
    SQUARES,
    DIFFERING, /* rows whose label is not the origin */
    SPREAD_TOTALS
};

VECTORISED static void add_spread(const void *user_data, const struct row_block *block,
                                  double *totals)
{
    const struct label_variance *spread = user_data;
    double buffer[BLOCK_ROWS], deviations[BLOCK_ROWS], squares[BLOCK_ROWS];
    const double *actual = block_numbers(block, spread->actual, buffer);
    uint32_t differing = 0;
    for (size_t i = 0, count = block->count; i < count; i++) {
        deviations[i] = actual[i] - spread->origin - spread->mean;
        squares[i] = deviations[i] * deviations[i];
        differing += actual[i] != spread->origin;
    }
    totals[DEVIATIONS] += block_total(block, deviations);
    totals[SQUARES] += block_total(block, squares);
    totals[DIFFERING] += differing;
}

/* The first row with a weight above 0, which must exist. */
static size_t first_counted_row(const struct weighted_rows *rows)
{
    size_t position = 0;
    while (rows_weight(rows, selection_unit(rows->selection, position)) <= 0) {
        position++;
    }
    return selection_unit(rows->selection, position);
}

static bool compute_r2(const struct metric *metric, const struct scope *scope,
                       const struct config *config, struct metric_output *output,
                       struct error *error)
{
    (void)metric;
    (void)config;
    struct weighted_rows rows = rows_weighted(scope);
    const struct point_forecast *inputs;
    struct weighted_sum squared;
    if (!forecasts_get_inputs(scope, output, &inputs, error) ||
        !row_function_sum(scope, &rows, errors_function(inputs, SQUARED_ERROR), &squared, error)) {
        return false;
    }
    if (squared.weight <= 0) {
        output->score = score_undefined(reason_no_rows, 0);
        return true;
    }
    struct label_variance spread = {inputs->actual, inputs->actual[first_counted_row(&rows)], 0};
    double totals[SPREAD_TOTALS];
    if (!rows_total(&rows, add_spread, &spread, totals, SPREAD_TOTALS, error)) {
        return false;
    }
    if (totals[DIFFERING] == 0) {
        output->score = score_undefined("all labels are equal", squared.weight);
        return true;
    }
    spread.mean = totals[DEVIATIONS] / squared.weight;
    if (!rows_total(&rows, add_spread, &spread, totals, SPREAD_TOTALS, error)) {
        return false;
    }
    output->score = isfinite(totals[SQUARES])
                        ? score_of(1 - squared.total / totals[SQUARES], squared.weight)
                        : score_undefined(reason_overflow, squared.weight);
    return true;
}

static bool find_errors(const struct scope *scope, enum error_form form, double *losses,
                        struct error *error)
{
    const struct point_forecast *inputs;
    return forecasts_get_inputs(scope, &(struct metric_output){0}, &inputs, error) &&
           row_function_losses(scope, errors_function(inputs, form), losses, error);
}

static bool find_absolute_errors(const struct scope *scope, const struct config *config,
                                 double *losses, struct error *error)
{
    (void)config;
    return find_errors(scope, ABSOLUTE_ERROR, losses, error);
}

static bool find_percentage_errors(const struct scope *scope, const struct config *config,
                                   double *losses, struct error *error)
{
    (void)config;
    return find_errors(scope, PERCENTAGE_ERROR, losses, error);
}

static bool find_symmetric_errors(const struct scope *scope, const struct config *config,
                                  double *losses, struct error *error)
{
    (void)config;
    return find_errors(scope, SYMMETRIC_PERCENTAGE_ERROR, losses, error);
}

static const struct explainer absolute_errors = {"absolute error", find_absolute_errors,
                                                 forecasts_describe};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"label,prediction\\n10,11\\n20,13\\n\"}}",             \
        .value = (result), .explanation = "10 is forecast as 11, and 20 as 13: " working           \
    }

#define MEAN_ERROR(form)                                                                           \
    .direction = LOWER_IS_BETTER, .plan = plan_point, .compute = compute_mean_error,               \
    .which = (form), .details = DETAILS(&label_by_forecast_detail)

static const struct metric metrics[] = {
    {
        .name = "mae",
        .display_name = "Mean absolute error",
        .keywords = STRINGS("L1", "mean absolute deviation"),
        .description = "The mean size of the errors, in the label's unit.",
        .methodology = "The mean of |label - prediction|, as sklearn.metrics.mean_absolute_error. "
                       "If there is no `prediction` column, every metric of point forecasts reads "
                       "`mean` instead, or else `quantile_0.5`.",
        .max = INFINITY,
        .example = EXAMPLE(4, "(1 + 7) / 2."),
        .explainer = &absolute_errors,
        MEAN_ERROR(ABSOLUTE_ERROR),
    },
    {
        .name = "rmse",
        .display_name = "Root mean squared error",
        .keywords = STRINGS("MSE", "L2", "RMSD"),
        .description = "The size of the errors in the label's unit, with large ones counting more.",
        .methodology = "The square root of the mean of (label - prediction)^2, as "
                       "sklearn.metrics.root_mean_squared_error.",
        .max = INFINITY,
        .example = EXAMPLE(5, "sqrt((1 + 49) / 2)."),
        .explainer = &absolute_errors,
        MEAN_ERROR(SQUARED_ERROR),
    },
    {
        .name = "mape",
        .display_name = "Mean absolute percentage error",
        .description = "The mean size of the errors, in percent of the label.",
        .methodology = "100 times the mean of |label - prediction| / |label|. "
                       "sklearn.metrics.mean_absolute_percentage_error gives the same as a "
                       "fraction. It is null if any label is 0: use `wape` for such data.",
        .max = INFINITY,
        .unit = "%",
        .example = EXAMPLE(22.5, "(10% + 35%) / 2."),
        .explainer = &(const struct explainer){"error in percent of the label",
                                               find_percentage_errors, forecasts_describe},
        MEAN_ERROR(PERCENTAGE_ERROR),
    },
    {
        .name = "smape",
        .display_name = "Symmetric mean absolute percentage error",
        .description = "The mean size of the errors, in percent of the average of the label and "
                       "the prediction.",
        .methodology =
            "100 times the mean of |label - prediction| / ((|label| + |prediction|) / 2), as in "
            "the M4 competition. It is null if a row's label and prediction are both 0.",
        .max = 200,
        .unit = "%",
        .example = EXAMPLE(50 * (1 / 10.5 + 7 / 16.5), "100 x (1 / 10.5 + 7 / 16.5) / 2."),
        .explainer = &(const struct explainer){"symmetric percentage error", find_symmetric_errors,
                                               forecasts_describe},
        MEAN_ERROR(SYMMETRIC_PERCENTAGE_ERROR),
    },
    {
        .name = "wape",
        .display_name = "Weighted absolute percentage error",
        .description = "The total size of the errors, in percent of the total size of the labels. "
                       "Unlike MAPE, it allows labels of 0.",
        .methodology = "100 times the sum of |label - prediction|, over the sum of |label|. It is "
                       "null if every label is 0.",
        .keywords = STRINGS("WMAPE", "normalized deviation", "demand forecast"),
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .unit = "%",
        .example = EXAMPLE(800.0 / 30, "100 x (1 + 7) / (10 + 20)."),
        .plan = plan_point,
        .compute = compute_wape,
        .details = DETAILS(&label_by_forecast_detail),
        .explainer = &absolute_errors,
    },
    {
        .name = "bias",
        .display_name = "Bias",
        .description = "How far the forecasts are above the labels on average. It is negative if "
                       "they are too low.",
        .methodology = "The mean of prediction - label, as utilsforecast.losses.bias gives for one "
                       "series. `min` and `max` limit the signed value, so set both. Gaps, "
                       "degradation and comparisons with a champion use its size.",
        .keywords = STRINGS("mean error", "mean bias error", "MBE", "forecast bias"),
        .direction = CLOSER_TO_ZERO,
        .min = -INFINITY,
        .max = INFINITY,
        .example = EXAMPLE(-3, "(1 - 7) / 2."),
        .plan = plan_point,
        .compute = compute_mean_error,
        .which = SIGNED_ERROR,
        .details = DETAILS(&label_by_forecast_detail),
        .explainer = &absolute_errors,
    },
    {
        .name = "r2",
        .display_name = "R squared",
        .keywords = STRINGS("R2", "R-squared", "coefficient of determination"),
        .description = "The share of the labels' variance that the model explains; 0 is no better "
                       "than their mean.",
        .methodology = "1 - sum (label - prediction)^2 / sum (label - mean label)^2, as "
                       "sklearn.metrics.r2_score, but null when all labels are equal.",
        .min = -INFINITY,
        .max = 1,
        .example = EXAMPLE(0, "1 - (1 + 49) / (25 + 25)."),
        .plan = plan_point,
        .compute = compute_r2,
        .details = DETAILS(&label_by_forecast_detail),
        .explainer = &absolute_errors,
    },
};

const struct metric_set regression_point_metrics = {&regression_family, "point_errors", metrics,
                                                    COUNT_OF(metrics), METRIC_POINTWISE};
