#include "core/metrics/regression/history.h"

#include "core/base/intern.h"
#include "core/base/sum.h"
#include "core/base/timestamp.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/sorted.h"

const struct role role_history_label = {
    .name = "label", .type = COLUMN_NUMBER, .side = ROLE_HISTORY};
const struct role role_history_series = {
    .name = "series", .type = COLUMN_GROUP, .side = ROLE_HISTORY};
const struct role role_history_timestamp = {
    .name = "timestamp", .type = COLUMN_TIME, .side = ROLE_HISTORY};

bool history_plan(struct column_plan *plan, struct error *error)
{
    if (!plan->require(plan, &role_history_label, error)) {
        return false;
    }
    bool has_series = plan->offers(plan, &role_series) || plan->offers(plan, &role_history_series);
    return (!has_series ||
            plan_require_all(plan, ROLES(&role_series, &role_history_series), error)) &&
           plan_require_offered(plan, ROLES(&role_history_timestamp), error);
}

/* The history's rows by series and then time. */
struct ordered_history {
    const struct column *series, *times; /* either may be NULL */
    const double *labels;
    const uint32_t *rows;
    size_t count;
};

static uint32_t series_at(const struct ordered_history *history, size_t position)
{
    return history->series ? codes_at(history->series->codes, history->rows[position]) : 0;
}

/* A history in the wrong order has larger steps, which would make any forecast look good. */
static bool check_order(const struct scope *scope, const struct ordered_history *history,
                        struct error *error)
{
    for (size_t i = 1; i < history->count; i++) {
        uint32_t row = history->rows[i], previous = history->rows[i - 1];
        if (series_at(history, i) != series_at(history, i - 1)) {
            continue;
        }
        if (history->times && history->times->times[row] == history->times->times[previous]) {
            error_set(error, ERROR_INPUT, "the history has two rows for %s%s",
                      timestamp_format(history->times->times[row]).text,
                      history->series ? " in one series"
                                      : ": if it holds several series, name their column as "
                                        "\"series\" in \"columns\"");
            return table_blame_cell(history->times, row, error);
        }
        if (!history->times && row != previous + 1) {
            context_warn(scope->context, WARNING_HISTORY_ORDER_ASSUMED,
                         "the history's series are mixed together, and no column has the role "
                         "\"timestamp\" to put their rows in order");
            break;
        }
    }
    return true;
}

static bool build_order(const struct scope *scope, const void *key, const void **shared,
                        struct error *error)
{
    (void)key;
    const struct table *table = scope_table(scope)->history;
    struct ordered_history *history = ARENA_NEW(scope->context->arena, struct ordered_history, 1);
    if (!history) {
        return FAIL_MEMORY(error);
    }
    *history = (struct ordered_history){
        .series = table_column(table, &role_history_series),
        .times = table_column(table, &role_history_timestamp),
        .labels = table_column(table, &role_history_label)->numbers,
        .count = table->row_count,
    };
    *shared = history;
    struct weighted_rows rows = {.context = scope->context, .selection = {NULL, table->row_count}};
    return sorted_by_group_and_time(&rows, history->series, history->times, &history->rows,
                                    error) &&
           check_order(scope, history, error);
}

struct scale_request {
    uint32_t season;
    uint32_t form;
};

static double scale_of(const struct ordered_history *history, size_t first, size_t end,
                       struct scale_request request)
{
    struct sum total = {0};
    for (size_t i = first + request.season; i < end; i++) {
        double step =
            history->labels[history->rows[i]] - history->labels[history->rows[i - request.season]];
        sum_add(&total, request.form == SQUARED_ERROR ? step * step : fabs(step));
    }
    return end - first > request.season ? sum_value(total) / (double)(end - first - request.season)
                                        : NAN;
}

static bool build_scales(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    const struct ordered_history *history;
    if (!scope_cached(scope, CACHE_DATASET, build_order, "", 0, (const void **)&history, error)) {
        return false;
    }
    const struct column *series =
        history->series ? table_column(scope_table(scope), &role_series) : NULL;
    size_t count = series ? series->name_count : 1;
    double *scales = ARENA_NEW(scope->context->arena, double, count);
    struct intern codes = {.arena = scope->context->arena};
    for (size_t code = 0; scales && code < count; code++) {
        scales[code] = NAN;
        if (series && intern_add(&codes, series->names[code]) == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
    }
    for (size_t first = 0, end = 0; scales && first < history->count; first = end) {
        uint32_t own = series_at(history, first);
        while (end < history->count && series_at(history, end) == own) {
            end++;
        }
        uint32_t code = series ? intern_find(&codes, history->series->names[own]) : 0;
        if (code != INTERN_NONE) {
            scales[code] = scale_of(history, first, end, *(const struct scale_request *)key);
        }
    }
    *shared = scales;
    return scales || FAIL_MEMORY(error);
}

bool history_get_scales(const struct scope *scope, uint32_t season, enum error_form form,
                        const double **scales, struct error *error)
{
    struct scale_request request = {season, form};
    return SCOPE_CACHED(scope, CACHE_DATASET, build_scales, request, scales, error);
}
