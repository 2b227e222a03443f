/* The timeline chart: the model's output and the true events along one series. */
#include <sys/param.h>

#include "core/metrics/anomaly/timeline.h"
#include "core/metrics/chart.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/describe.h"

struct timeline_plot {
    struct class_task task;
    const uint32_t *rows;
    struct row_span series;
    const struct column *score; /* if NULL, the predictions are plotted */
};

static double output_of(const struct timeline_plot *plot, size_t row)
{
    return plot->score ? plot->score->numbers[row]
                       : codes_at(plot->task.prediction->codes, row) == plot->task.positive;
}

/* Each point is the highest of a stretch, so that no spike is thinned away. Events are drawn at
 * the top of the outputs' range, and normal stretches at its foot. */
static bool add_lines(json_t *chart, const struct timeline_plot *plot)
{
    size_t length = span_length(plot->series);
    size_t count = MIN(length, CHART_POINT_LIMIT);
    double outputs[CHART_POINT_LIMIT * 2], events[CHART_POINT_LIMIT * 2];
    double least = plot->score ? plot->score->least : 0;
    double greatest = plot->score ? plot->score->greatest : 1;
    greatest = greatest > least ? greatest : least + 1;
    for (size_t point = 0, at = 0; point < count; point++) {
        double highest = -INFINITY;
        bool has_event = false;
        outputs[2 * point] = events[2 * point] = (double)at;
        for (; at < (point + 1) * length / count; at++) {
            size_t row = plot->rows[plot->series.start + at];
            double output = output_of(plot, row);
            highest = MAX(output, highest);
            has_event |= codes_at(plot->task.label->codes, row) == plot->task.positive;
        }
        outputs[2 * point + 1] = highest;
        events[2 * point + 1] = has_event ? greatest : least;
    }
    return chart_add_series(chart, plot->score ? TEXT("highest score") : TEXT("flagged"), outputs,
                            count, 2) &&
           chart_add_series(chart, TEXT("event"), events, count, 2);
}

static bool choose_series(const struct scope *scope, struct timeline_plot *plot,
                          struct error *error)
{
    const struct timeline *timeline;
    const struct row_spans *events;
    if (!timeline_get(scope, &timeline, error) ||
        !timeline_get_runs(scope, &plot->task.label->codes, plot->task.positive, &events, error)) {
        return false;
    }
    const struct row_span *series = timeline->series.spans;
    while (events->count > 0 && series->end <= events->spans[0].start) {
        series++;
    }
    plot->rows = timeline->rows;
    plot->series = *series;
    return true;
}

static bool build_timeline(const struct scope *scope, const struct config *config, json_t **chart,
                           struct error *error)
{
    const struct table *table = scope_table(scope);
    bool has_scores = table_column(table, &role_score) || table_column(table, &role_class_scores);
    unsigned reads = READS_LABEL | READS_FLAGS | (has_scores ? READS_SCORES : READS_DECISIONS);
    struct timeline_plot plot = {0};
    if (!task_get(scope, config, reads, &plot.task, error)) {
        return false;
    }
    if (plot.task.positive == CLASS_NONE) {
        return true;
    }
    if ((has_scores && !scores_of_positive(scope, &plot.task, &plot.score, error)) ||
        !choose_series(scope, &plot, error)) {
        return false;
    }
    const struct column *series = table_column(table, &role_series);
    const char *title = "Output and events";
    if (series) {
        struct text name = series->names[codes_at(series->codes, plot.rows[plot.series.start])];
        title =
            arena_printf(scope->context->arena, "%s of the series %.*s", title, TEXT_ARGS(name));
    }
    json_t *lines = title ? chart_lines(title, "row, in time order", "output", FRAME_FREE) : NULL;
    return chart_finish(lines, add_lines(lines, &plot), chart, error);
}

const struct detail timeline_detail = {.name = "timeline", .build = build_timeline};
