/* Where forecasts are biased, and whether their quantiles mean what they say. */
#include "core/base/cpu.h"
#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/metrics/chart.h"
#include "core/metrics/regression/errors.h"
#include "core/metrics/regression/forecasts.h"
#include "core/metrics/tabular/notes.h"
#include "core/metrics/tabular/order.h"

enum {
    BINS = 16,
    EDGE_SAMPLES = 1024 /* forecasts that the bins' edges are chosen from */
};

enum {
    FORECASTS,
    LABELS,
    WEIGHT,
    BIN_TOTALS
};

struct binning {
    struct point_forecast columns;
    double edges[BINS];
};

static bool choose_edges(const struct scope *scope, struct binning *binning, struct error *error)
{
    size_t rows = scope->selection.count, count = rows < EDGE_SAMPLES ? rows : EDGE_SAMPLES;
    struct random random = {0};
    double sample[EDGE_SAMPLES] = {0};
    for (size_t i = 0; i < count; i++) {
        sample[i] =
            binning->columns.forecast[rows == count ? i : random_below(&random, (uint32_t)rows)];
    }
    if (!sort_numbers(scope->work, sample, count, error)) {
        return false;
    }
    for (size_t edge = 0; edge < BINS; edge++) {
        binning->edges[edge] = sample[edge * count / BINS];
    }
    return true;
}

static void fill_bins(const void *context, const struct block *block, double *totals)
{
    const struct binning *binning = context;
    double buffers[2][BLOCK_ROWS];
    uint32_t bins[BLOCK_ROWS];
    const double *forecast = block_numbers(block, binning->columns.forecast, buffers[0]);
    const double *actual = block_numbers(block, binning->columns.actual, buffers[1]);
    order_find_bins(binning->edges, BINS, forecast, block->count, bins);
    for (size_t i = 0; i < block->count; i++) {
        double weight = block_weight(block, i), *bin = totals + (size_t)bins[i] * BIN_TOTALS;
        bin[FORECASTS] += weight * forecast[i];
        bin[LABELS] += weight * actual[i];
        bin[WEIGHT] += weight;
    }
}

/* Each point is a bin's mean forecast, its mean label and its size. */
static bool build_label_by_forecast(const struct scope *scope, const struct config *config,
                                    json_t **chart, struct error *error)
{
    (void)config;
    const struct column *point;
    if (!forecasts_get_point(scope, &point, error)) {
        return false;
    }
    struct binning binning = {
        .columns = {table_column(scope_table(scope), &role_actual)->numbers, point->numbers}};
    struct rows rows = rows_weighted(scope);
    double totals[BINS * BIN_TOTALS], points[BINS * BIN_TOTALS];
    if (!choose_edges(scope, &binning, error) ||
        !rows_total(&rows, fill_bins, &binning, totals, COUNT_OF(totals), error)) {
        return false;
    }
    size_t count = 0;
    for (const double *bin = totals; bin < totals + COUNT_OF(totals); bin += BIN_TOTALS) {
        double means[] = {bin[FORECASTS] / bin[WEIGHT], bin[LABELS] / bin[WEIGHT], bin[WEIGHT]};
        if (isfinite(means[FORECASTS]) && isfinite(means[LABELS])) {
            memcpy(points + BIN_TOTALS * count++, means, sizeof means);
        }
    }
    if (count == 0) {
        return true;
    }
    double least = points[FORECASTS], greatest = points[BIN_TOTALS * (count - 1) + FORECASTS];
    json_t *lines =
        chart_lines("Labels against forecasts", "mean forecast", "mean label", FRAME_FREE);
    bool filled = chart_add_series(lines, TEXT("model"), points, count, BIN_TOTALS) &&
                  chart_add_series(lines, TEXT("unbiased"),
                                   (const double[]){least, least, greatest, greatest}, 2, 2);
    return notes_finish_chart(lines, filled, chart, error);
}

const struct detail label_by_forecast_detail = {.name = "label_by_forecast",
                                                .build = build_label_by_forecast};

VECTORISED static void fill_at_or_below(const struct measure *measure, const struct block *block,
                                        double *values)
{
    errors_of_block(measure->subject, block, values);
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
    double *levels = ARENA_NEW(scope->work->arena, double, quantiles->count);
    if (!levels) {
        return FAIL_MEMORY(error);
    }
    memcpy(levels, quantiles->levels, quantiles->count * sizeof *levels);
    if (!sort_numbers(scope->work, levels, quantiles->count, error)) {
        return false;
    }
    size_t count = quantiles->count < CHART_POINT_LIMIT ? quantiles->count : CHART_POINT_LIMIT;
    double points[CHART_POINT_LIMIT * 2];
    for (size_t i = 0; i < count; i++) {
        double level = levels[i * quantiles->count / count];
        struct point_forecast subject = {table_column(scope_table(scope), &role_actual)->numbers,
                                         quantiles_find(quantiles, level)->numbers};
        struct score share;
        if (!measure_share(scope, (struct measure){.fill = fill_at_or_below, .subject = &subject},
                           &share, error)) {
            return false;
        }
        points[2 * i] = level;
        points[2 * i + 1] = share.value;
    }
    if (count == 0) {
        return true;
    }
    json_t *lines = chart_lines("Quantile coverage", "quantile level",
                                "share of labels at or below it", FRAME_UNIT_DIAGONAL);
    return notes_finish_chart(lines, chart_add_series(lines, TEXT("model"), points, count, 2),
                              chart, error);
}

const struct detail quantile_coverage_detail = {.name = "quantile_coverage",
                                                .build = build_quantile_coverage};
