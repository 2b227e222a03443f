#include "core/metrics/operational/period.h"

#include <sys/param.h>

#include "core/base/timestamp.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"

const char reason_outside_period[] = "the log has rows, but none falls in the period";
const char reason_no_length[] = "the period has no length: set period_start and period_end";

const struct option option_period_start = {
    .name = "period_start",
    .type = OPTION_TIME,
    .help = "When the period starts, as an ISO 8601 time or an epoch number. Earlier rows are left "
            "out. The default is the table's earliest time.",
};

const struct option option_period_end = {
    .name = "period_end",
    .type = OPTION_TIME,
    .help = "When the period ends. Rows at or after this time are left out. By default the period "
            "ends at the table's latest time, and keeps every row.",
};

struct time_range period_bounds(const struct config *config)
{
    const struct option_value *start = config_get(config, &option_period_start);
    const struct option_value *end = config_get(config, &option_period_end);
    return (struct time_range){start->given ? start->microseconds : INT64_MIN,
                               end->given ? end->microseconds : INT64_MAX};
}

const char *period_check(const struct config *config)
{
    struct time_range bounds = period_bounds(config);
    return bounds.start < bounds.end ? NULL : "period_end must be after period_start";
}

static bool build_extent(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    const struct log_times *times = key;
    size_t count = scope_table(scope)->row_count;
    struct period *extent = ARENA_NEW(scope->context->arena, struct period, 1);
    if (!extent) {
        return FAIL_MEMORY(error);
    }
    const int64_t *starts = times->starts->times;
    const int64_t *ends = times->ends ? times->ends->times : starts;
    int64_t earliest = INT64_MAX;
    for (size_t row = 0; row < count; row++) {
        earliest = MIN(starts[row], earliest);
    }
    double length = 0;
    for (size_t row = 0; row < count; row++) {
        double end = ends[row] > earliest ? (double)(ends[row] - earliest) : 0;
        if (times->latencies) {
            end += times->latencies->numbers[row] * times->microseconds_per_latency;
        }
        length = MAX(end, length);
    }
    *extent = (struct period){earliest, length};
    *shared = extent;
    return true;
}

/* The longest stretch between two rows of the period with no row in it, as a share of the period.
 * It is rounded down to 64ths, which needs no sort. */
static double longest_gap(const struct table *table, const int64_t *times, struct period period)
{
    uint64_t occupied = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        double place = ((double)times[row] - (double)period.start) / period.length;
        occupied |= place >= 0 && place <= 1 ? UINT64_C(1) << (unsigned)(place * 63) : 0;
    }
    int longest = 0;
    for (int bit = 0, previous = -1; bit < 64; bit++) {
        if (occupied >> bit & 1) {
            longest = previous < 0 ? 0 : MAX(longest, bit - previous - 1);
            previous = bit;
        }
    }
    return longest / 63.0;
}

/* Times that are too coarse, such as dates, make an assumed period too short and a throughput too
 * high. */
static void warn_of_equal_times(const struct scope *scope, const struct column *times)
{
    size_t count = scope_table(scope)->row_count, equal = 1;
    while (equal < count && times->times[equal] == times->times[0]) {
        equal++;
    }
    if (count >= SUSPECT_LEAST_ROWS && equal == count) {
        context_warn(scope->context, WARNING_TIMES_TOO_COARSE,
                     "every row has the same time in \"%s\", so the log does not show how long the "
                     "period is",
                     times->name);
    }
}

/* One unset or mistyped time can stretch an assumed period by years, and so dilute any rate. */
static void warn_of_stray_time(const struct scope *scope, const struct column *times,
                               struct period period)
{
    const struct table *table = scope_table(scope);
    double days = period.length / (24 * (double)MICROSECONDS_PER_HOUR);
    if (days > (table->row_count >= 10 ? 7 : 5 * 365) &&
        longest_gap(table, times->times, period) > 0.8) {
        context_warn(
            scope->context, WARNING_STRAY_TIME,
            "the period was taken from \"%s\" and lasts %.0f days from %s, but most of it is one "
            "gap between rows: correct any stray time, or set period_start and period_end",
            times->name, days, timestamp_format(period.start).text);
    }
}

bool period_get(const struct scope *scope, struct time_range bounds, struct log_times times,
                struct period *period, struct error *error)
{
    const struct period *extent = &(struct period){0};
    if (!period_is_stated(bounds) &&
        !SCOPE_CACHED(scope, CACHE_DATASET, build_extent, times, &extent, error)) {
        return false;
    }
    period->start = bounds.start == INT64_MIN ? extent->start : bounds.start;
    period->length =
        fmax(0, bounds.end == INT64_MAX ? extent->length + (double)(extent->start - period->start)
                                        : (double)(bounds.end - period->start));
    if (!period_is_stated(bounds) && scope_is_whole(scope)) {
        warn_of_stray_time(scope, times.starts, *period);
        warn_of_equal_times(scope, times.starts);
    }
    return true;
}

bool period_report(struct period period, struct metric_output *output, struct error *error)
{
    return ADD_TO_PROTOCOL(output, "period_start", json_string(timestamp_format(period.start).text),
                           error) &&
           ADD_TO_PROTOCOL(output, "period_seconds",
                           json_of_count(period.length / MICROSECONDS_PER_SECOND), error);
}

static bool states_a_bound(struct time_range bounds)
{
    return bounds.start != INT64_MIN || bounds.end != INT64_MAX;
}

bool period_plan_timestamps(struct column_plan *plan, struct time_range bounds, bool needs_length,
                            struct error *error)
{
    if (needs_length && !period_is_stated(bounds)) {
        return plan->require(plan, &role_timestamp, error);
    }
    if (needs_length || !states_a_bound(bounds)) {
        return !needs_length || plan_require_offered(plan, ROLES(&role_timestamp), error);
    }
    return plan->require(plan, &role_timestamp, error) ||
           FAIL_WITHIN(error, "period_start and period_end need each row's time");
}

struct period_filter {
    const int64_t *times;
    struct time_range bounds;
};

static bool is_within(const void *user_data, size_t row)
{
    const struct period_filter *window = user_data;
    return window->times[row] >= window->bounds.start && window->times[row] < window->bounds.end;
}

static bool build_rows_within(const struct scope *scope, const void *key, const void **shared,
                              struct error *error)
{
    struct weighted_rows rows = rows_selected(scope);
    struct selection *within = ARENA_NEW(scope->context->arena, struct selection, 1);
    *shared = within;
    return within ? rows_where(&rows, is_within, key, within, error) : FAIL_MEMORY(error);
}

bool period_report_dropped(const struct scope *scope, size_t dropped, struct metric_output *output,
                           struct error *error)
{
    if (dropped > 0 && scope_is_whole(scope)) {
        context_warn(scope->context, WARNING_ROWS_OUTSIDE_PERIOD,
                     "%zu of the log's %zu rows are outside the period and were dropped", dropped,
                     scope->selection.count);
    }
    return ADD_TO_PROTOCOL(output, "rows_outside_period", json_of_count((double)dropped), error);
}

bool period_rows(const struct scope *scope, struct time_range bounds, struct weighted_rows *rows,
                 struct metric_output *output, struct error *error)
{
    *rows = rows_resampled(scope);
    if (!states_a_bound(bounds) || rows->selection.count == 0) {
        return true;
    }
    const struct column *timestamps = table_column(scope_table(scope), &role_timestamp);
    if (!timestamps) {
        context_warn(
            scope->context, WARNING_NO_TIMESTAMPS,
            "no column has the role \"timestamp\", so every row is taken to be in the period");
        return true;
    }
    struct period_filter window = {timestamps->times, bounds};
    const struct selection *within;
    if (!SCOPE_CACHED(scope, CACHE_SELECTION, build_rows_within, window, &within, error)) {
        return false;
    }
    rows->selection = *within;
    return period_report_dropped(scope, scope->selection.count - within->count, output, error);
}
