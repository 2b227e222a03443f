#include "core/metrics/operational/latency.h"

#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/row_function.h"

/* Failed requests may improve a value by this share before it matters. */
#define FAILURE_TOLERANCE 0.01

enum latency_unit {
    MILLISECONDS,
    SECONDS,
    MICROSECONDS,
    NANOSECONDS,
    NO_UNIT
};

const struct option option_latency_unit = {
    .name = "latency_unit",
    .type = OPTION_CHOICE,
    .help = "The unit of the `latency` column. Results are always in milliseconds.",
    .fallback = "\"ms\"",
    .choices = STRINGS("ms", "s", "us", "ns"),
};

double latency_in_milliseconds(double latency, const struct config *config)
{
    switch (config_choice(config, &option_latency_unit)) {
    case SECONDS:
        return latency * 1e3;
    case MICROSECONDS:
        return latency / 1e3;
    case NANOSECONDS:
        return latency / 1e6;
    default:
        return latency;
    }
}

static enum latency_unit unit_of_word(struct text word)
{
    static const char *const words[NO_UNIT][7] = {
        [MILLISECONDS] = {"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"},
        [SECONDS] = {"s", "sec", "secs", "second", "seconds"},
        [MICROSECONDS] = {"us", "usec", "usecs", "micros", "microsecond", "microseconds"},
        [NANOSECONDS] = {"ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds"},
    };
    for (enum latency_unit unit = 0; unit < NO_UNIT; unit++) {
        for (const char *const *known = words[unit]; *known; known++) {
            if (text_equal_any_case(word, text_of(*known))) {
                return unit;
            }
        }
    }
    return NO_UNIT;
}

static bool is_lower(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

/* The unit in a name such as "latency_seconds", "elapsed (s)" or "durationMs". */
static enum latency_unit unit_of_name(const char *name)
{
    enum latency_unit unit = NO_UNIT;
    for (const char *start = name, *end = name; *start && unit == NO_UNIT;
         start = end > start ? end : end + 1) {
        end = start;
        while (is_lower((char)ascii_lower(*end)) &&
               (end == start || is_lower(*end) || !is_lower(end[-1]))) {
            end++;
        }
        unit = unit_of_word(text_between(start, end));
    }
    return unit;
}

void latency_check_unit(const struct scope *scope, const struct config *config,
                        const struct sorted_column *latencies)
{
    if (!scope_is_whole(scope)) {
        return;
    }
    const struct table *table = scope_table(scope);
    const char *name = table_column(table, &role_latency)->name;
    const struct option_value *read_as = config_get(config, &option_latency_unit);
    enum latency_unit named = unit_of_name(name);
    if (named != NO_UNIT && (int)named != read_as->choice) {
        context_warn(scope->context, WARNING_LATENCY_UNIT_ASSUMED,
                     "the column \"%s\" was read in %s, but its name says %s: set latency_unit",
                     name, read_as->text, option_latency_unit.choices[named]);
    }
    /* Assay's own log of model calls has these columns, and is in milliseconds however fast they
     * are. */
    bool is_call_log = table_column(table, &role_count) && table_column(table, &role_status);
    double median = sorted_column_quantile(latencies, 0.5);
    if (named == NO_UNIT && !read_as->given && median < 1 && !is_call_log) {
        context_warn(scope->context, WARNING_LATENCY_UNIT_ASSUMED,
                     "the column \"%s\" was read in ms, but its median of %g suggests seconds: set "
                     "latency_unit",
                     name, median);
    }
}

bool latency_plan_failures(struct column_plan *plan, struct error *error)
{
    return plan_require_offered(plan, ROLES(&role_count, &role_status), error);
}

/* An HTTP error, or a word for one. */
static bool is_failure(struct text status)
{
    if (status.size >= 3 && ascii_is_digit(status.data[1]) && ascii_is_digit(status.data[2])) {
        return (status.data[0] == '4' || status.data[0] == '5') &&
               (status.size == 3 || !ascii_is_digit(status.data[3]));
    }
    for (const char *const *word =
             STRINGS("error", "fail", "failed", "failure", "timeout", "false");
         *word; word++) {
        if (text_equal_any_case(status, text_of(*word))) {
            return true;
        }
    }
    return false;
}

struct request_outcomes {
    const struct column *count, *status; /* either may be NULL */
};

static bool succeeded(const void *user_data, size_t row)
{
    const struct request_outcomes *outcomes = user_data;
    return (!outcomes->count || outcomes->count->numbers[row] > 0) &&
           (!outcomes->status || !is_failure(outcomes->status->texts[row]));
}

/* The rows whose request did not fail. A resample, which raises no warnings, keeps them all. */
static bool find_answered(const struct scope *scope, const struct weighted_rows *rows,
                          struct weighted_rows *answered, struct error *error)
{
    struct request_outcomes outcomes = {table_column(scope_table(scope), &role_count),
                                        table_column(scope_table(scope), &role_status)};
    bool may_fail = outcomes.status || (outcomes.count && outcomes.count->least == 0);
    *answered = *rows;
    return !may_fail || scope->resample_counts ||
           rows_where(rows, succeeded, &outcomes, &answered->selection, error);
}

bool latency_check_failures(const struct scope *scope, const struct weighted_rows *rows,
                            double level, double latency, struct error *error)
{
    struct weighted_rows answered;
    struct sorted_column sorted;
    if (!find_answered(scope, rows, &answered, error)) {
        return false;
    }
    size_t failed = rows->selection.count - answered.selection.count;
    if (failed == 0) {
        return true;
    }
    if (!sorted_column_get(scope, &answered,
                           table_column(scope_table(scope), &role_latency)->numbers, &sorted,
                           error)) {
        return false;
    }
    if (sorted.size == 0 ||
        sorted_column_quantile(&sorted, level) > latency * (1 + FAILURE_TOLERANCE)) {
        context_warn(scope->context, WARNING_FAILED_REQUESTS,
                     "%zu of %zu requests failed, and their quick replies lower the latency",
                     failed, rows->selection.count);
    }
    return true;
}

bool throughput_check_failures(const struct scope *scope, const struct weighted_rows *rows,
                               double inferences, struct error *error)
{
    const struct column *count = table_column(scope_table(scope), &role_count);
    struct weighted_rows answered;
    if (!find_answered(scope, rows, &answered, error)) {
        return false;
    }
    size_t failed = rows->selection.count - answered.selection.count;
    struct weighted_sum useful = {(double)answered.selection.count, 0};
    if (failed > 0 && count &&
        !row_function_sum(scope, &answered, row_function_of_column(count->numbers), &useful,
                          error)) {
        return false;
    }
    if (failed > 0 && inferences > useful.total * (1 + FAILURE_TOLERANCE)) {
        context_warn(scope->context, WARNING_FAILED_REQUESTS,
                     "%zu of %zu requests failed, but they count as inferences", failed,
                     rows->selection.count);
    }
    return true;
}
