/* The regression charts: labels against forecasts, and the coverage of each quantile. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/metrics/chart.h"
#include "core/metrics/regression/errors.h"
#include "core/metrics/regression/forecasts.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/trend.h"

static bool build_label_by_forecast(const struct scope *scope, const struct config *config,
                                    json_t **chart, struct error *error)
{
    (void)config;
    const struct column *point;
    if (!forecasts_get_point(scope, &point, error)) {
        return false;
    }
    const double *actual = table_column(scope_table(scope), &role_actual)->numbers;
    struct weighted_rows rows = rows_weighted(scope);
    struct trend trend;
    if (!trend_find(&rows, row_function_of_column(point->numbers), row_function_of_column(actual),
                    TREND_FINEST, &trend, error)) {
        return false;
    }
    if (trend.count == 0) {
        return true;
    }
    json_t *lines =
        chart_lines("Labels against forecasts", "mean forecast", "mean label", FRAME_FREE);
    bool filled = trend_plot(lines, &trend) && trend_plot_diagonal(lines, &trend, TEXT("unbiased"));
    return chart_finish(lines, filled, chart, error);
}

const struct detail label_by_forecast_detail = {.name = "label_by_forecast",
                                                .build = build_label_by_forecast};

VECTORISED static void fill_at_or_below(const struct row_function *function,
                                        const struct row_block *block, double *values)
{
    errors_of_block(function->inputs, block, values);
    for (size_t i = 0, count = block->count; i < count; i++) {
        values[i] = values[i] >= 0;
    }
}

static bool build_quantile_coverage(const struct scope *scope, const struct config *config,
                                    json_t **chart, struct error *error)
{
    (void)config;
    const struct quantiles *quantiles;
    if (!forecasts_get_quantiles(scope, &quantiles, error)) {
        return false;
    }
    size_t count = MIN(quantiles->count, CHART_POINT_LIMIT);
    double points[CHART_POINT_LIMIT * 2];
    for (size_t i = 0; i < count; i++) {
        struct quantile quantile = quantiles->list[i * quantiles->count / count];
        struct point_forecast inputs = {table_column(scope_table(scope), &role_actual)->numbers,
                                        quantile.column->numbers};
        struct score share;
        if (!row_function_share(scope,
                                (struct row_function){.fill = fill_at_or_below, .inputs = &inputs},
                                &share, error)) {
            return false;
        }
        points[2 * i] = quantile.level;
        points[2 * i + 1] = share.value;
    }
    if (count == 0) {
        return true;
    }
    json_t *lines = chart_lines("Quantile coverage", "quantile level",
                                "share of labels at or below it", FRAME_UNIT_DIAGONAL);
    return chart_finish(lines, chart_add_series(lines, TEXT("model"), points, count, 2), chart,
                        error);
}

const struct detail quantile_coverage_detail = {.name = "quantile_coverage",
                                                .build = build_quantile_coverage};
