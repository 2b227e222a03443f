#include "core/metrics/tabular/trend.h"

#include <sys/param.h>

#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/metrics/chart.h"
#include "core/metrics/tabular/sorted.h"

struct trend_pass {
    struct row_function x, y;
    double edges[TREND_BINS];
};

/* Chooses the bin edges from at most BLOCK_ROWS rows, taken at random if there are more. */
static bool choose_edges(const struct weighted_rows *rows, struct trend_pass *binning,
                         struct error *error)
{
    size_t all = rows->selection.count, count = MIN(all, BLOCK_ROWS);
    struct random random = {0};
    uint32_t sampled[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        size_t position = count == all ? i : random_below(&random, (uint32_t)all);
        sampled[i] = (uint32_t)selection_unit(rows->selection, position);
    }
    double xs[BLOCK_ROWS] = {0};
    binning->x.fill(&binning->x, &(struct row_block){.count = count, .rows = sampled}, xs);
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        xs[finite] = xs[i];
        finite += isfinite(xs[i]) != 0;
    }
    if (!sort_numbers(rows->context, xs, finite, error)) {
        return false;
    }
    for (size_t edge = 0; edge < TREND_BINS; edge++) {
        binning->edges[edge] = xs[edge * finite / TREND_BINS];
    }
    return true;
}

static void fill_bins(const void *user_data, const struct row_block *block, double *totals)
{
    const struct trend_pass *binning = user_data;
    double xs[BLOCK_ROWS], ys[BLOCK_ROWS];
    uint32_t bins[BLOCK_ROWS];
    binning->x.fill(&binning->x, block, xs);
    binning->y.fill(&binning->y, block, ys);
    sorted_find_bins(binning->edges, TREND_BINS, xs, block->count, bins);
    for (size_t i = 0; i < block->count; i++) {
        if (isfinite(xs[i])) {
            double weight = block_weight(block, i), *bin = totals + (size_t)bins[i] * TREND_FIELDS;
            bin[TREND_X] += weight * xs[i];
            bin[TREND_Y] += weight * ys[i];
            bin[TREND_WEIGHT] += weight;
        }
    }
}

/* Values of x that differ only by rounding, such as widths computed from two bounds, can fall into
 * several bins. */
static void merge_equal_bins(double *totals, double resolution)
{
    double *kept = NULL;
    for (double *bin = totals; bin < totals + (size_t)TREND_BINS * TREND_FIELDS;
         bin += TREND_FIELDS) {
        double x = bin[TREND_X] / bin[TREND_WEIGHT];
        if (kept && x - kept[TREND_X] / kept[TREND_WEIGHT] <= resolution * fabs(x)) {
            for (size_t field = 0; field < TREND_FIELDS; field++) {
                kept[field] += bin[field];
                bin[field] = 0;
            }
        } else if (isfinite(x)) {
            kept = bin;
        }
    }
}

bool trend_find(const struct weighted_rows *rows, struct row_function x, struct row_function y,
                double resolution, struct trend *trend, struct error *error)
{
    struct trend_pass binning = {.x = x, .y = y};
    double totals[TREND_BINS * TREND_FIELDS];
    if (!choose_edges(rows, &binning, error) ||
        !rows_total(rows, fill_bins, &binning, totals, COUNT_OF(totals), error)) {
        return false;
    }
    merge_equal_bins(totals, resolution);
    trend->count = 0;
    for (const double *bin = totals; bin < totals + COUNT_OF(totals); bin += TREND_FIELDS) {
        double *point = trend->points[trend->count];
        point[TREND_X] = bin[TREND_X] / bin[TREND_WEIGHT];
        point[TREND_Y] = bin[TREND_Y] / bin[TREND_WEIGHT];
        point[TREND_WEIGHT] = bin[TREND_WEIGHT];
        trend->count += isfinite(point[TREND_X]) && isfinite(point[TREND_Y]);
    }
    return true;
}

bool trend_plot(json_t *chart, const struct trend *trend)
{
    return chart_add_series(chart, TEXT("model"), trend->points[0], trend->count, TREND_FIELDS);
}

bool trend_plot_diagonal(json_t *chart, const struct trend *trend, struct text name)
{
    double least = trend->points[0][TREND_X], greatest = trend->points[trend->count - 1][TREND_X];
    return chart_add_series(chart, name, (const double[]){least, least, greatest, greatest}, 2, 2);
}
