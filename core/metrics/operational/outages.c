/* Reliability, from a log of when outages began and ended. */
#include <sys/param.h>

#include "core/base/sort.h"
#include "core/base/timestamp.h"
#include "core/metrics/chart.h"
#include "core/metrics/operational/period.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"

static bool plan_outages(const struct metric *metric, const struct config *config,
                         struct column_plan *plan, struct error *error)
{
    (void)metric;
    plan->allows_no_rows = plan->allows_no_rows && period_is_stated(period_bounds(config));
    return plan_require_all(plan, ROLES(&role_start, &role_end), error);
}

static struct log_times times_of(const struct scope *scope)
{
    return (struct log_times){.starts = table_column(scope_table(scope), &role_start),
                              .ends = table_column(scope_table(scope), &role_end)};
}

static bool check_ends(const struct scope *scope, struct time_range bounds, struct error *error)
{
    struct log_times times = times_of(scope);
    for (size_t position = 0; position < scope->selection.count; position++) {
        size_t row = selection_unit(scope->selection, position);
        int64_t start = times.starts->times[row], end = times.ends->times[row];
        if (end == TIME_ABSENT && bounds.end == INT64_MAX) {
            error_set(error, ERROR_INPUT,
                      "the outage has no end; if it is still open, set period_end in the metric's "
                      "config");
            return table_blame_cell(times.ends, row, error);
        }
        if (end != TIME_ABSENT && end < start) {
            error_set(error, ERROR_INPUT, "the outage ends at %s, before its start at %s",
                      timestamp_format(end).text, timestamp_format(start).text);
            return table_blame_cell(times.ends, row, error);
        }
    }
    return true;
}

/* The part of a row's outage that is within the bounds. False if the row is outside them. */
static bool clip(struct log_times times, size_t row, struct time_range bounds,
                 struct time_range *outage)
{
    int64_t start = times.starts->times[row], end = times.ends->times[row];
    outage->start = MAX(start, bounds.start);
    outage->end = end != TIME_ABSENT && end < bounds.end ? end : bounds.end;
    return outage->start < outage->end || (start >= bounds.start && start < bounds.end);
}

struct downtime {
    struct period period;
    size_t rows_within;
    size_t rows_without_length;
    uint64_t *starts, *ends; /* of the outages, in microseconds into the period */
    size_t outage_count;
    uint64_t microseconds;
};

static void list_outages(const struct scope *scope, struct time_range bounds,
                         struct downtime *downtime)
{
    struct log_times times = times_of(scope);
    size_t count = 0, within = 0;
    for (size_t position = 0; position < scope->selection.count; position++) {
        struct time_range outage;
        within += clip(times, selection_unit(scope->selection, position), bounds, &outage);
        downtime->starts[count] = (uint64_t)(outage.start - downtime->period.start);
        downtime->ends[count] = (uint64_t)(outage.end - downtime->period.start);
        count += outage.start < outage.end;
    }
    downtime->outage_count = count;
    downtime->rows_within = within;
    downtime->rows_without_length = within - count;
}

/* Starts and ends are each sorted alone. The service is up just before a start if as many outages
 * have ended by then as have begun. */
static void merge_outages(struct downtime *downtime)
{
    uint64_t *starts = downtime->starts, *ends = downtime->ends;
    size_t merged = 0;
    for (size_t i = 0, count = downtime->outage_count; i < count; i++) {
        starts[merged] = starts[i];
        merged += i == 0 || starts[i] > ends[i - 1];
        ends[merged - 1] = ends[i];
    }
    downtime->outage_count = merged;
    for (size_t i = 0; i < merged; i++) {
        downtime->microseconds += ends[i] - starts[i];
    }
}

static bool build_downtime(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    const struct time_range *bounds = key;
    struct arena *arena = scope->context->arena;
    struct downtime *downtime = ARENA_NEW(arena, struct downtime, 1);
    uint64_t *starts = ARENA_NEW(arena, uint64_t, scope->selection.count);
    uint64_t *ends = ARENA_NEW(arena, uint64_t, scope->selection.count);
    if (!downtime || !starts || !ends) {
        return FAIL_MEMORY(error);
    }
    *downtime = (struct downtime){.starts = starts, .ends = ends};
    if (!check_ends(scope, *bounds, error) ||
        !period_get(scope, *bounds, times_of(scope), &downtime->period, error)) {
        return false;
    }
    list_outages(scope, *bounds, downtime);
    if (!sort_keys(scope->context, starts, downtime->outage_count, error) ||
        !sort_keys(scope->context, ends, downtime->outage_count, error)) {
        return false;
    }
    merge_outages(downtime);
    *shared = downtime;
    return true;
}

static bool find_downtime(const struct scope *scope, const struct config *config,
                          const struct downtime **downtime, struct error *error)
{
    struct time_range bounds = period_bounds(config);
    return SCOPE_CACHED(scope, CACHE_SELECTION, build_downtime, bounds, downtime, error);
}

enum outage_metric {
    MTBF,
    MTTR,
    AVAILABILITY
};

static struct score score_downtime(enum outage_metric which, const struct downtime *downtime)
{
    struct period period = downtime->period;
    double down = (double)downtime->microseconds, up = period.length - down;
    double outages = (double)downtime->outage_count;
    if (which != AVAILABILITY) {
        return score_ratio((which == MTTR ? down : up) / MICROSECONDS_PER_HOUR, outages,
                           "there is no outage in the period");
    }
    return period.length > 0 ? score_of(up / period.length, outages)
                             : score_undefined(reason_no_length, outages);
}

static bool compute_outages(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error)
{
    const struct downtime *downtime;
    if (!find_downtime(scope, config, &downtime, error)) {
        return false;
    }
    size_t rows = scope->selection.count;
    output->score = rows > 0 && downtime->rows_within == 0
                        ? score_undefined(reason_outside_period, 0)
                        : score_downtime((enum outage_metric)metric->which, downtime);
    if (metric->which != MTTR && period_bounds(config).start == INT64_MIN &&
        scope_is_whole(scope)) {
        context_warn(scope->context, WARNING_PERIOD_ASSUMED,
                     "without period_start, the period begins with the first outage, so mtbf and "
                     "availability leave out the time that the service was up before it");
    }
    if (2 * downtime->rows_without_length > downtime->rows_within && scope_is_whole(scope)) {
        context_warn(scope->context, WARNING_TIMES_TOO_COARSE,
                     "%zu of %zu outages end when they start, so they count for nothing: give "
                     "their times of day",
                     downtime->rows_without_length, downtime->rows_within);
    }
    return period_report(downtime->period, output, error) &&
           period_report_dropped(scope, rows - downtime->rows_within, output, error);
}

static bool find_longest(const struct scope *scope, const struct config *config, double *losses,
                         struct error *error)
{
    (void)error;
    struct log_times times = times_of(scope);
    struct time_range bounds = period_bounds(config);
    for (size_t row = 0; row < scope->dataset->unit_count; row++) {
        struct time_range outage;
        losses[row] = clip(times, row, bounds, &outage)
                          ? (double)(outage.end - outage.start) / MICROSECONDS_PER_HOUR
                          : 0;
    }
    return true;
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(scope, ROLES(&role_start, &role_end), unit, facts, error);
}

static const struct explainer longest = {"hours down", find_longest, describe};

static double *put_hours(double *point, double into_period, uint64_t down)
{
    point[0] = into_period / MICROSECONDS_PER_HOUR;
    point[1] = (double)down / MICROSECONDS_PER_HOUR;
    return point + 2;
}

/* The line climbs through each outage. Of many outages, evenly spaced ones are drawn. */
static bool build_hours_down(const struct scope *scope, const struct config *config, json_t **chart,
                             struct error *error)
{
    const struct downtime *downtime;
    if (!find_downtime(scope, config, &downtime, error)) {
        return false;
    }
    if (downtime->outage_count == 0) {
        return true;
    }
    size_t stride = (downtime->outage_count - 1) / (CHART_POINT_LIMIT / 2 - 1) + 1;
    double points[CHART_POINT_LIMIT * 2], *next = put_hours(points, 0, 0);
    uint64_t down = 0;
    for (size_t i = 0, drawn = 0; i < downtime->outage_count; i++) {
        uint64_t start = downtime->starts[i], end = downtime->ends[i], before = down;
        down += end - start;
        if (i == drawn) {
            next = put_hours(next, (double)start, before);
            next = put_hours(next, (double)end, down);
            drawn += stride;
        }
    }
    size_t count = (size_t)(put_hours(next, downtime->period.length, down) - points) / 2;
    json_t *lines =
        chart_lines("Downtime so far", "hours into the period", "hours down", FRAME_FREE);
    return chart_finish(lines, chart_add_series(lines, TEXT("service"), points, count, 2), chart,
                        error);
}

static const struct detail hours_down = {.name = "downtime", .build = build_hours_down};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"start,end\\n2025-05-01T02:00:00Z,"                    \
                   "2025-05-01T04:00:00Z\\n2025-05-01T03:00:00Z,2025-05-01T06:00:00Z\\n"           \
                   "2025-05-01T12:00:00Z,2025-05-01T14:00:00Z\\n\"}}",                             \
        .config = "{\"period_start\": \"2025-05-01\", \"period_end\": \"2025-05-02\"}",            \
        .value = (result),                                                                         \
        .explanation = "Two rows overlap, so the day has 2 outages and 6 hours down: " working     \
    }

#define TIMED(kind)                                                                                \
    .options = OPTIONS(PERIOD_OPTIONS), .required_columns = STRINGS("start", "end"),               \
    .protocol = "{\"overlapping_outages\": \"merged\"}", .no_interval = true,                      \
    .plan = plan_outages, .compute = compute_outages, .which = (kind), .check = period_check,      \
    .details = DETAILS(&hours_down), .explainer = &longest

#define OUTAGES                                                                                    \
    " Each row is an outage from `start` to `end`. Outages that overlap or touch are merged, and " \
    "any part outside the period is left out. One with an empty `end` runs until `period_end`."

static const struct metric metrics[] = {
    {
        .name = "mtbf",
        .display_name = "Mean time between failures",
        .description = "The mean number of hours that the service is up between outages.",
        .methodology = "Hours up over the number of outages; null if there is none." OUTAGES,
        .max = INFINITY,
        .unit = "h",
        .example = EXAMPLE(9, "18 / 2."),
        TIMED(MTBF),
    },
    {
        .name = "mttr",
        .display_name = "Mean time to recovery",
        .keywords = STRINGS("mean time to repair"),
        .description = "The mean length of an outage, in hours.",
        .methodology = "Hours down over the number of outages; null if there is none." OUTAGES,
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .unit = "h",
        .example = EXAMPLE(3, "6 / 2."),
        TIMED(MTTR),
    },
    {
        .name = "availability",
        .display_name = "Availability",
        .keywords = STRINGS("uptime", "downtime"),
        .description = "The share of the period in which the service is up.",
        .methodology = "Time up over the period, which is MTBF / (MTBF + MTTR)." OUTAGES,
        .max = 1,
        .example = EXAMPLE(0.75, "18 / 24."),
        TIMED(AVAILABILITY),
    },
};

const struct metric_set operational_outages_metrics = {&operational_family, "outage_log", metrics,
                                                       COUNT_OF(metrics), METRIC_SEQUENCE};
