/* Latency, throughput and cost, from a log with a row for each request. */
#include "core/base/timestamp.h"
#include "core/metrics/chart.h"
#include "core/metrics/operational/latency.h"
#include "core/metrics/operational/period.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/row_function.h"
#include "core/metrics/tabular/sorted.h"

static const struct option option_cost_per_hour = {
    .name = "cost_per_hour",
    .type = OPTION_NUMBER,
    .help = "What the service costs for each hour of the period, on top of any cost column.",
    .min = 0,
    .max = INFINITY,
};

static const double *latencies_of(const struct scope *scope)
{
    return table_column(scope_table(scope), &role_latency)->numbers;
}

static bool plan_latency(const struct metric *metric, const struct config *config,
                         struct column_plan *plan, struct error *error)
{
    (void)metric;
    plan->allows_no_rows = false;
    return plan->require(plan, &role_latency, error) && latency_plan_failures(plan, error) &&
           period_plan_timestamps(plan, period_bounds(config), false, error);
}

/* `which` is the percentile. */
static bool compute_latency(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error)
{
    struct weighted_rows rows;
    struct sorted_column sorted;
    if (!period_rows(scope, period_bounds(config), &rows, output, error) ||
        !sorted_column_get(scope, &rows, latencies_of(scope), &sorted, error)) {
        return false;
    }
    if (sorted.size == 0) {
        output->score = score_undefined(reason_outside_period, 0);
        return true;
    }
    double latency = sorted_column_quantile(&sorted, metric->which / 100.0);
    output->score = score_of(latency_in_milliseconds(latency, config), (double)sorted.size);
    if (sorted.size * (size_t)(100 - metric->which) < 100 * TAIL_LEAST_ROWS) {
        output->no_interval = "fewer than 5 requests lie beyond this percentile, which is too few "
                              "to bound it";
    }
    latency_check_unit(scope, config, &sorted);
    return latency_check_failures(scope, &rows, metric->which / 100.0, latency, error);
}

static bool build_percentiles(const struct scope *scope, const struct config *config,
                              json_t **chart, struct error *error)
{
    struct weighted_rows rows;
    struct sorted_column sorted;
    if (!period_rows(scope, period_bounds(config), &rows, &(struct metric_output){0}, error) ||
        !sorted_column_get(scope, &rows, latencies_of(scope), &sorted, error)) {
        return false;
    }
    if (sorted.size == 0) {
        return true;
    }
    /* Each whole percentile, then each tenth from 99 on. */
    double points[(99 + 11) * 2];
    size_t count = 0;
    for (int tenths = 0; tenths <= 1000; tenths += tenths < 990 ? 10 : 1, count++) {
        points[2 * count] = tenths / 10.0;
        points[2 * count + 1] =
            latency_in_milliseconds(sorted_column_quantile(&sorted, tenths / 1000.0), config);
    }
    json_t *lines = chart_lines("Latency by percentile", "percentile", "latency (ms)", FRAME_FREE);
    return chart_finish(lines, chart_add_series(lines, TEXT("requests"), points, count, 2), chart,
                        error);
}

static const struct detail percentiles = {.name = "latency_percentiles",
                                          .build = build_percentiles};

static bool find_slowest(const struct scope *scope, const struct config *config, double *losses,
                         struct error *error)
{
    struct weighted_rows rows;
    if (!period_rows(scope, period_bounds(config), &rows, &(struct metric_output){0}, error) ||
        !row_function_losses_of(scope, &rows, row_function_of_column(latencies_of(scope)), losses,
                                error)) {
        return false;
    }
    for (size_t row = 0; row < scope->dataset->unit_count; row++) {
        losses[row] = latency_in_milliseconds(losses[row], config);
    }
    return true;
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(scope, ROLES(&role_timestamp, &role_latency, &role_count, &role_cost), unit,
                        facts, error);
}

static const struct explainer slowest = {"latency in milliseconds", find_slowest, describe};

enum request_rate {
    THROUGHPUT,
    COST
};

static bool needs_period(const struct metric *metric, const struct config *config)
{
    return metric->which == THROUGHPUT || config_get(config, &option_cost_per_hour)->given;
}

/* Reads the latency column if there is one. A near match of its name is refused, because ignoring
 * it would shorten the period. */
static bool plan_any_latency(struct column_plan *plan, struct error *error)
{
    struct role look_alike = role_latency;
    look_alike.binding = BIND_BY_NAME;
    return !plan->offers(plan, &look_alike) || plan->require(plan, &role_latency, error);
}

static bool plan_rate(const struct metric *metric, const struct config *config,
                      struct column_plan *plan, struct error *error)
{
    struct time_range bounds = period_bounds(config);
    bool needs_length = needs_period(metric, config);
    plan->allows_no_rows = false;
    if (!needs_length && !plan->require(plan, &role_cost, error)) {
        return FAIL_WITHIN(error, "a cost column or the config cost_per_hour is needed");
    }
    return period_plan_timestamps(plan, bounds, needs_length, error) &&
           latency_plan_failures(plan, error) &&
           (metric->which != COST || plan_require_offered(plan, ROLES(&role_cost), error)) &&
           (!needs_length || bounds.end != INT64_MAX || plan_any_latency(plan, error));
}

/* The sum of a column, where each row has `otherwise` if it is absent. */
static bool total_of(const struct scope *scope, const struct weighted_rows *rows,
                     const struct role *role, double otherwise, struct weighted_sum *sum,
                     struct error *error)
{
    const struct column *column = table_column(scope_table(scope), role);
    if (column) {
        return row_function_sum(scope, rows, row_function_of_column(column->numbers), sum, error);
    }
    if (!rows_total_weight(rows, &sum->weight, error)) {
        return false;
    }
    sum->total = sum->weight * otherwise;
    return true;
}

static bool find_period(const struct scope *scope, const struct config *config,
                        struct period *period, struct metric_output *output, struct error *error)
{
    const struct table *table = scope_table(scope);
    struct log_times times = {
        .starts = table_column(table, &role_timestamp),
        .latencies = table_column(table, &role_latency),
        .microseconds_per_latency = latency_in_milliseconds(1000, config),
    };
    return period_get(scope, period_bounds(config), times, period, error) &&
           period_report(*period, output, error);
}

/* A refund is negative, but so is many a log's mark for an unknown cost. */
static void warn_of_credits(const struct scope *scope)
{
    const struct column *cost = table_column(scope_table(scope), &role_cost);
    if (cost && cost->least < 0 && scope_is_whole(scope)) {
        context_warn(scope->context, WARNING_NEGATIVE_COST,
                     "the column \"%s\" has negative costs, down to %g, which lower the total",
                     cost->name, cost->least);
    }
}

static bool compute_rate(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    bool needs_length = needs_period(metric, config);
    struct weighted_rows rows;
    struct period period = {0};
    struct weighted_sum count, cost;
    if (!period_rows(scope, period_bounds(config), &rows, output, error) ||
        !total_of(scope, &rows, &role_count, 1, &count, error) ||
        !throughput_check_failures(scope, &rows, count.total, error) ||
        (needs_length && !find_period(scope, config, &period, output, error))) {
        return false;
    }
    if (needs_length) {
        output->no_interval = "it rests on the length of one period, not on independent requests";
    }
    if (count.weight <= 0 || (needs_length && period.length <= 0)) {
        output->score = score_undefined(count.weight > 0 ? reason_no_length : reason_outside_period,
                                        count.weight);
        return true;
    }
    if (metric->which == THROUGHPUT) {
        output->score =
            score_of(count.total / (period.length / MICROSECONDS_PER_SECOND), count.weight);
        return true;
    }
    if (!total_of(scope, &rows, &role_cost, 0, &cost, error)) {
        return false;
    }
    warn_of_credits(scope);
    double hourly =
        config_number(config, &option_cost_per_hour) * (period.length / MICROSECONDS_PER_HOUR);
    output->score = score_ratio(cost.total + hourly, count.total, "every request's count is 0");
    return true;
}

#define EXAMPLE(settings, result, working)                                                         \
    {                                                                                              \
        .dataset =                                                                                 \
            "{\"table\": {\"text\": "                                                              \
            "\"timestamp,latency\\n1700000000,100\\n1700000001,200\\n1700000003,1000\\n\"}}",      \
        .config = (settings), .value = (result), .explanation = (working)                          \
    }

#define LATENCY(percentile, result, working)                                                       \
    {                                                                                              \
        .name = "latency_p" #percentile, .display_name = "Latency, " #percentile "th percentile",  \
        .description = "The time within which " #percentile "% of requests are answered.",         \
        .methodology = "As numpy.percentile, with linear interpolation. Each row is one request, " \
                       "whatever its `count`. A request failed if its `count` is 0, or if its "    \
                       "`status` is from 400 to 599 or a word such as `error`. Failed requests "   \
                       "are included, but a check is na if they lower the value by more than 1%.", \
        .keywords = STRINGS("response time", "inference time"), .direction = LOWER_IS_BETTER,      \
        .max = INFINITY, .unit = "ms", .options = OPTIONS(&option_latency_unit, PERIOD_OPTIONS),   \
        .protocol = "{\"interpolation\": \"linear\"}", .required_columns = STRINGS("latency"),     \
        .example = EXAMPLE(NULL, result, "The latencies are 100, 200 and 1000: " working),         \
        .plan = plan_latency, .compute = compute_latency, .which = (percentile),                   \
        .check = period_check, .details = DETAILS(&percentiles), .explainer = &slowest,            \
    }

static const struct metric metrics[] = {
    LATENCY(50, 200, "position 1 is 200."),
    LATENCY(95, 920, "position 1.9 is 200 + 0.9 x 800."),
    LATENCY(99, 984, "position 1.98 is 200 + 0.98 x 800."),
    {
        .name = "throughput",
        .display_name = "Throughput",
        .keywords = STRINGS("QPS", "RPS", "FPS", "requests per second"),
        .description = "Inferences per second over the period.",
        .methodology = "The inferences in the period, over its length in seconds. Each row is "
                       "`count` inferences, or one without that column. Unless `period_end` is "
                       "set, the period runs until the last request is answered, as in JMeter.",
        .max = INFINITY,
        .unit = "/s",
        .options = OPTIONS(&option_latency_unit, PERIOD_OPTIONS),
        .no_interval = true,
        .example = EXAMPLE(NULL, 0.75, "3 requests, the last of which ends after 4 seconds."),
        .plan = plan_rate,
        .compute = compute_rate,
        .which = THROUGHPUT,
        .check = period_check,
    },
    {
        .name = "cost_per_inference",
        .display_name = "Cost per inference",
        .description = "What one inference costs, in the currency of the inputs.",
        .methodology = "The total cost over the number of inferences. The total is the sum of "
                       "`cost`, plus `cost_per_hour` for each hour of the period. Either of the "
                       "two is enough. Each row is `count` inferences, or one without that column.",
        .direction = LOWER_IS_BETTER,
        .max = INFINITY,
        .options = OPTIONS(&option_cost_per_hour, &option_latency_unit, PERIOD_OPTIONS),
        .required_columns = STRINGS("cost, or timestamp with the config cost_per_hour"),
        .example = EXAMPLE("{\"cost_per_hour\": 27}", 0.01,
                           "4 seconds at 27 an hour cost 0.03, shared by 3 requests."),
        .plan = plan_rate,
        .compute = compute_rate,
        .which = COST,
        .check = period_check,
    },
};

const struct metric_set operational_requests_metrics = {&operational_family, "request_log", metrics,
                                                        COUNT_OF(metrics), METRIC_POINTWISE};
