/* Alert volume and false alarms per shift, from a log of alerts. */
#include "core/metrics/classification/decisions.h"
#include "core/metrics/operational/period.h"

static const struct option option_per = {
    .name = "per",
    .type = OPTION_DURATION,
    .help = "A duration, such as `1h` or `1d`. The value is then the mean number of alerts in that "
            "time, instead of the total.",
};

static const struct option option_shift = {
    .name = "shift",
    .type = OPTION_DURATION,
    .help = "The length of a shift.",
    .fallback = "\"8h\"",
};

enum alert_metric {
    VOLUME,
    FALSE_ALARMS
};

/* In microseconds; 0 if the alerts are only counted. */
static int64_t time_unit_of(const struct metric *metric, const struct config *config)
{
    return config_get(config, metric->which == VOLUME ? &option_per : &option_shift)->microseconds;
}

static unsigned reads_of(const struct metric *metric, bool has_outputs)
{
    return (metric->which == FALSE_ALARMS ? READS_LABEL : 0) | (has_outputs ? READS_DECISIONS : 0);
}

static bool plan_alerts(const struct metric *metric, const struct config *config,
                        struct column_plan *plan, struct error *error)
{
    struct time_range bounds = period_bounds(config);
    plan->allows_no_rows = plan->allows_no_rows && period_is_stated(bounds);
    bool has_outputs = plan->offers(plan, &role_prediction) || plan->offers(plan, &role_score);
    /* Without its timestamps, any table at all would pass for a log of alerts. */
    return plan->require(plan, &role_timestamp, error) &&
           task_plan(plan, config, reads_of(metric, has_outputs), error);
}

struct alert_columns {
    const struct codes *flags;  /* NULL: every row is an alert */
    const struct codes *labels; /* NULL: real incidents count too */
    uint32_t positive;
};

static void count_alerts(const void *user_data, const struct row_block *block, double *total)
{
    const struct alert_columns *columns = user_data;
    size_t count = 0;
    for (size_t i = 0; i < block->count; i++) {
        size_t row = block_row(block, i);
        bool is_alert = !columns->flags || codes_at(*columns->flags, row) == columns->positive;
        bool is_real = columns->labels && codes_at(*columns->labels, row) == columns->positive;
        count += is_alert && !is_real;
    }
    *total += (double)count;
}

static bool find_columns(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct alert_columns *columns,
                         struct metric_output *output, struct error *error)
{
    const struct table *table = scope_table(scope);
    bool has_outputs = table_column(table, &role_prediction) || table_column(table, &role_score);
    unsigned reads = reads_of(metric, has_outputs);
    *columns = (struct alert_columns){0};
    if (reads == 0 || table->row_count == 0) {
        return true;
    }
    struct class_task task;
    if (!task_get(scope, config, reads | READS_FLAGS, &task, error) ||
        !task_require_positive(&task, error)) {
        return false;
    }
    columns->labels = task.label ? &task.label->codes : NULL;
    columns->positive = task.positive;
    if (!has_outputs) {
        return task_report_positive(&task, output, error);
    }
    return decisions_get(scope, &task, &columns->flags, error) &&
           decisions_report(&task, output, error);
}

static bool compute_alerts(const struct metric *metric, const struct scope *scope,
                           const struct config *config, struct metric_output *output,
                           struct error *error)
{
    struct time_range bounds = period_bounds(config);
    struct log_times times = {.starts = table_column(scope_table(scope), &role_timestamp)};
    struct alert_columns columns;
    struct weighted_rows rows;
    struct period period;
    double alerts;
    if (!find_columns(metric, scope, config, &columns, output, error) ||
        !period_rows(scope, bounds, &rows, output, error) ||
        !period_get(scope, bounds, times, &period, error) ||
        !period_report(period, output, error) ||
        !rows_total(&rows, count_alerts, &columns, &alerts, 1, error)) {
        return false;
    }
    double samples = (double)rows.selection.count, unit = (double)time_unit_of(metric, config);
    if (rows.selection.count == 0 && scope->selection.count > 0) {
        output->score = score_undefined(reason_outside_period, 0);
    } else if (unit > 0 && period.length <= 0) {
        output->score = score_undefined(reason_no_length, samples);
    } else {
        output->score = score_of(unit > 0 ? alerts * unit / period.length : alerts, samples);
    }
    return true;
}

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"timestamp,label\\n2025-05-01T02:00:00Z,0\\n"          \
                   "2025-05-01T09:00:00Z,1\\n2025-05-01T17:00:00Z,0\\n\"}}",                       \
        .config = "{\"period_start\": \"2025-05-01\", \"period_end\": \"2025-05-02\"}",            \
        .value = (result), .explanation = (working)                                                \
    }

#define COUNTED(kind)                                                                              \
    .direction = LOWER_IS_BETTER, .max = INFINITY, .no_interval = true, .plan = plan_alerts,       \
    .compute = compute_alerts, .which = (kind), .check = period_check

#define ALERTS                                                                                     \
    " If the log has a `prediction` or a `score`, only the rows predicted positive are alerts. "   \
    "Otherwise every row is. State the period, so that quiet time before the first row and after " \
    "the last one counts."

static const struct metric metrics[] = {
    {
        .name = "alert_volume",
        .display_name = "Alert volume",
        .description = "The number of alerts, in total or as a rate.",
        .methodology = "The alerts in the period are counted. With `per`, the count is divided by "
                       "the number of such durations in the period." ALERTS,
        .options = OPTIONS(&option_per, PERIOD_OPTIONS, TASK_OPTIONS),
        .example = EXAMPLE(3, "The log has 3 rows in the period."),
        COUNTED(VOLUME),
    },
    {
        .name = "false_alarms_per_shift",
        .display_name = "False alarms per shift",
        .keywords = STRINGS("false alarm rate", "alert fatigue"),
        .description = "How many alerts in a shift are not real incidents, on average.",
        .methodology = "The alerts whose label is not positive, divided by the number of shifts in "
                       "the period." ALERTS,
        .options = OPTIONS(&option_shift, PERIOD_OPTIONS, TASK_OPTIONS),
        .required_columns = STRINGS("timestamp", "label"),
        .example = EXAMPLE(2.0 / 3, "2 false alarms in the day's 3 shifts."),
        COUNTED(FALSE_ALARMS),
    },
};

const struct metric_set operational_alerts_metrics = {&operational_family, "alert_log", metrics,
                                                      COUNT_OF(metrics), METRIC_POINTWISE};
