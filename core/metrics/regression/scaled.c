/* MASE and RMSSE: each series' error over that of a naive forecast on its history. */
#include <float.h>

#include "core/base/sum.h"
#include "core/metrics/regression/forecasts.h"
#include "core/metrics/regression/history.h"
#include "core/metrics/tabular/code_map.h"
#include "core/metrics/tabular/describe.h"

static const struct option option_season = {
    .name = "season",
    .type = OPTION_INTEGER,
    .help = "How many rows back the naive forecast looks in a series' history, such as 7 for daily "
            "data with a weekly pattern.",
    .fallback = "1",
    .min = 1,
    .max = 1e9,
};

static bool plan_scaled(const struct metric *metric, const struct config *config,
                        struct column_plan *plan, struct error *error)
{
    (void)metric;
    (void)config;
    return plan->require(plan, &role_actual, error) && forecasts_plan_point(plan, error) &&
           history_plan(plan, error) && plan_weighted_rows(plan, error);
}

enum {
    SERIES_ERROR,
    SERIES_WEIGHT,
    SERIES_DRAWN_ROWS,
    SERIES_ROWS,
    SERIES_TOTALS
};

struct series_pass {
    struct row_function errors;
    const struct column *series; /* NULL: the table is one series */
    struct code_map entries;
    struct weighted_rows rows;
};

/* Every selected row is visited, so that a series knows its size also in a resample. */
static void add_errors(const void *user_data, const struct row_block *block, double *totals)
{
    const struct series_pass *pass = user_data;
    double errors[BLOCK_ROWS];
    uint32_t entries[BLOCK_ROWS] = {0};
    pass->errors.fill(&pass->errors, block, errors);
    if (pass->series) {
        code_map_entries(pass->entries, block, pass->series->codes, entries);
    }
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        double weight = rows_weight(&pass->rows, row),
               *own = totals + SERIES_TOTALS * (size_t)entries[i];
        own[SERIES_ERROR] += weight > 0 ? weight * errors[i] : 0;
        own[SERIES_WEIGHT] += weight;
        own[SERIES_DRAWN_ROWS] += pass->rows.resample_counts ? pass->rows.resample_counts[row] : 1;
        own[SERIES_ROWS]++;
    }
}

static const char *why_unscaled(const struct scope *scope, const struct column *series,
                                uint32_t code, double scale)
{
    const char *why = scale == 0     ? "never changes from one season to the next"
                      : isnan(scale) ? "is missing, or no longer than the season"
                                     : "has steps too large for a double";
    const char *reason =
        series ? arena_printf(scope->context->arena, "the history of the series \"%.*s\" %s",
                              TEXT_ARGS(series->names[code]), why)
               : arena_printf(scope->context->arena, "the history %s", why);
    return reason ? reason : "a series has no usable history";
}

/* A series counts once, or as many times as a resample drew it. */
static struct score mean_over_series(const struct scope *scope, const struct series_pass *pass,
                                     const double *totals, const double *scales,
                                     enum error_form form)
{
    struct sum total = {0}, count = {0};
    const char *reason = NULL;
    double rows = 0;
    for (size_t entry = 0; entry < pass->entries.count; entry++, totals += SERIES_TOTALS) {
        if (totals[SERIES_WEIGHT] <= 0) {
            continue;
        }
        uint32_t code = code_map_code(pass->entries, entry);
        if (!reason && !(scales[code] > 0 && isfinite(scales[code]))) {
            reason = why_unscaled(scope, pass->series, code, scales[code]);
        }
        double scaled = totals[SERIES_ERROR] / totals[SERIES_WEIGHT] / scales[code];
        double times = totals[SERIES_DRAWN_ROWS] / totals[SERIES_ROWS];
        sum_add(&total, times * (form == SQUARED_ERROR ? sqrt(scaled) : scaled));
        sum_add(&count, times);
        rows += totals[SERIES_WEIGHT];
    }
    struct score mean = score_ratio(sum_value(total), sum_value(count), reason_no_rows);
    mean.samples = pass->series ? mean.samples : rows;
    return reason ? score_undefined(reason, mean.samples) : mean;
}

static bool get_scales(const struct scope *scope, const struct config *config, enum error_form form,
                       const double **scales, struct error *error)
{
    return history_get_scales(scope, (uint32_t)config_number(config, &option_season), form, scales,
                              error);
}

static bool compute_scaled(const struct metric *metric, const struct scope *scope,
                           const struct config *config, struct metric_output *output,
                           struct error *error)
{
    enum error_form form = (enum error_form)metric->which;
    const struct table *table = scope_table(scope);
    const struct point_forecast *inputs;
    const double *scales;
    if (!forecasts_get_inputs(scope, output, &inputs, error) ||
        !get_scales(scope, config, form, &scales, error)) {
        return false;
    }
    struct series_pass pass = {errors_function(inputs, form),
                               table_column(table, &role_series),
                               {.count = 1},
                               rows_weighted(scope)};
    if (pass.series && !code_map_get(scope, &pass.series->codes, NULL, pass.series->name_count,
                                     &pass.entries, error)) {
        return false;
    }
    size_t width = SERIES_TOTALS * pass.entries.count;
    double *totals = ARENA_NEW(scope->context->arena, double, width);
    if (!totals) {
        return FAIL_MEMORY(error);
    }
    struct weighted_rows rows = rows_selected(scope);
    if (!rows_total(&rows, add_errors, &pass, totals, width, error)) {
        return false;
    }
    output->score = mean_over_series(scope, &pass, totals, scales, form);
    return ADD_TO_PROTOCOL(output, "history_order",
                           json_string(table_column(table->history, &role_history_timestamp)
                                           ? "by timestamp"
                                           : "as in the file"),
                           error);
}

static bool find_scaled_errors(const struct scope *scope, const struct config *config,
                               double *losses, struct error *error)
{
    const struct column *series = table_column(scope_table(scope), &role_series);
    const struct point_forecast *inputs;
    const double *scales;
    if (!forecasts_get_inputs(scope, &(struct metric_output){0}, &inputs, error) ||
        !get_scales(scope, config, ABSOLUTE_ERROR, &scales, error) ||
        !row_function_losses(scope, errors_function(inputs, ABSOLUTE_ERROR), losses, error)) {
        return false;
    }
    for (size_t row = 0; row < scope->dataset->unit_count; row++) {
        losses[row] =
            fmin(losses[row] / scales[series ? codes_at(series->codes, row) : 0], DBL_MAX);
    }
    return true;
}

static const struct explainer scaled_errors = {"absolute error over the series' naive error",
                                               find_scaled_errors, forecasts_describe};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"label,prediction\\n10,11\\n20,13\\n\"}, "             \
                   "\"history\": {\"text\": \"label\\n4\\n6\\n20\\n\"}}",                          \
        .value = (result),                                                                         \
        .explanation = "The errors are 1 and 7, and the history moves by 2 and 14: " working       \
    }

#define SCALED(form)                                                                               \
    .direction = LOWER_IS_BETTER, .max = INFINITY, .options = OPTIONS(&option_season),             \
    .required_columns = STRINGS("label", "prediction, mean or quantile_0.5", "series",             \
                                "label, series and timestamp in the history"),                     \
    .plan = plan_scaled, .compute = compute_scaled, .which = (form),                               \
    .details = DETAILS(&label_by_forecast_detail), .explainer = &scaled_errors

#define HISTORY                                                                                    \
    " The naive forecast repeats the label from `season` rows earlier in the dataset's `history` " \
    "table. That table has the training period's `label`, and any `series` and `timestamp`. The "  \
    "value is the mean over series. It is null if a series' history is missing, too short or "     \
    "constant."

static const struct metric metrics[] = {
    {
        .name = "mase",
        .display_name = "Mean absolute scaled error",
        .description = "The size of the errors compared with those of a naive forecast. Below 1 is "
                       "better than naive.",
        .methodology = "Each series' mean absolute error over that of the naive forecast, as "
                       "utilsforecast.losses.mase." HISTORY,
        .keywords = STRINGS("M4", "seasonal naive"),
        .example = EXAMPLE(0.5, "4 / 8."),
        SCALED(ABSOLUTE_ERROR),
    },
    {
        .name = "rmsse",
        .display_name = "Root mean squared scaled error",
        .description = "The size of the errors compared with those of a naive forecast, with large "
                       "ones counting more.",
        .methodology = "Each series' root mean squared error over that of the naive forecast, as "
                       "utilsforecast.losses.rmsse." HISTORY,
        .keywords = STRINGS("M5", "seasonal naive"),
        .example = EXAMPLE(0.5, "sqrt(25 / 100)."),
        SCALED(SQUARED_ERROR),
    },
};

const struct metric_set regression_scaled_metrics = {&regression_family, "scaled_errors", metrics,
                                                     COUNT_OF(metrics), METRIC_SEQUENCE};
