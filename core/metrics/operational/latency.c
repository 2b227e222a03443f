#include "core/metrics/operational/latency.h"

#include "core/metrics/tabular/roles.h"

/* Failed requests may lower a latency by this share before it matters. */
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
    /* The log of a model's calls has a count, and a local model can answer within a millisecond. */
    double median = sorted_column_quantile(latencies, 0.5);
    if (named == NO_UNIT && !read_as->given && median > 0 && median < 1 &&
        !table_column(table, &role_count)) {
        context_warn(scope->context, WARNING_LATENCY_UNIT_ASSUMED,
                     "the column \"%s\" was read in ms, but its median of %g suggests seconds: set "
                     "latency_unit",
                     name, median);
    }
}

bool latency_plan_failures(struct column_plan *plan, struct error *error)
{
    return plan_require_offered(plan, ROLES(&role_count), error);
}

static bool succeeded(const void *user_data, size_t row)
{
    const struct column *count = user_data;
    return count->numbers[row] > 0;
}

bool latency_check_failures(const struct scope *scope, const struct weighted_rows *rows,
                            double level, double latency, struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct column *count = table_column(table, &role_count);
    if (!count || count->least > 0 || scope->resample_counts) {
        return true;
    }
    struct weighted_rows answered = *rows;
    struct sorted_column sorted;
    if (!rows_where(rows, succeeded, count, &answered.selection, error) ||
        !sorted_column_get(scope, &answered, table_column(table, &role_latency)->numbers, &sorted,
                           error)) {
        return false;
    }
    if (sorted.size == 0 ||
        sorted_column_quantile(&sorted, level) > latency * (1 + FAILURE_TOLERANCE)) {
        context_warn(scope->context, WARNING_FAILED_REQUESTS,
                     "%zu of %zu requests failed, and their quick replies lower the latency",
                     rows->selection.count - sorted.size, rows->selection.count);
    }
    return true;
}
