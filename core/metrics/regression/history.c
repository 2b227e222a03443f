#include "core/metrics/regression/history.h"

#include "core/base/intern.h"
#include "core/base/sum.h"
#include "core/base/timestamp.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/sorted.h"

enum {
    TASK_ROWS = 1 << 16
};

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

/* The history's rows, a series at a time and in time order. */
struct ordered_history {
    const struct column *series, *times; /* either may be NULL */
    const double *labels;
    struct selection rows;
};

static uint32_t series_at(const struct ordered_history *history, size_t position)
{
    return history->series
               ? codes_at(history->series->codes, selection_unit(history->rows, position))
               : 0;
}

/* Most files have each series in one run of rising times, and need no sorting. */
static bool is_in_order(const struct ordered_history *history)
{
    const int64_t *times = history->times ? history->times->times : NULL;
    const struct column *series = history->series;
    size_t runs = 1;
    for (size_t row = 1; row < history->rows.count; row++) {
        if (series && codes_at(series->codes, row) != codes_at(series->codes, row - 1)) {
            runs++;
        } else if (times && times[row] <= times[row - 1]) {
            return false;
        }
    }
    return !series || runs == series->name_count;
}

/* A history in the wrong order has larger steps, which would make any forecast look good. */
static bool check_order(const struct scope *scope, const struct ordered_history *history,
                        struct error *error)
{
    for (size_t i = 1; i < history->rows.count; i++) {
        size_t row = selection_unit(history->rows, i),
               previous = selection_unit(history->rows, i - 1);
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
        .rows = {NULL, table->row_count},
    };
    *shared = history;
    struct weighted_rows rows = {.context = scope->context, .selection = history->rows};
    return is_in_order(history) || (sorted_by_group_and_time(&rows, history->series, history->times,
                                                             &history->rows.units, error) &&
                                    check_order(scope, history, error));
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
        double step = history->labels[selection_unit(history->rows, i)] -
                      history->labels[selection_unit(history->rows, i - request.season)];
        sum_add(&total, request.form == SQUARED_ERROR ? step * step : fabs(step));
    }
    return end - first > request.season ? sum_value(total) / (double)(end - first - request.season)
                                        : NAN;
}

struct scale_pass {
    const struct ordered_history *history;
    struct scale_request request;
    struct intern codes; /* of the table's series */
    double *scales;
};

/* Takes the series that start in the range. */
static bool fill_scales(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread, (void)error;
    const struct scale_pass *pass = data;
    const struct ordered_history *history = pass->history;
    size_t first = range.first;
    while (first && first < range.end &&
           series_at(history, first) == series_at(history, first - 1)) {
        first++;
    }
    for (size_t end = first; first < range.end; first = end) {
        uint32_t own = series_at(history, first);
        while (end < history->rows.count && series_at(history, end) == own) {
            end++;
        }
        uint32_t code =
            history->series ? intern_find(&pass->codes, history->series->names[own]) : 0;
        if (code != INTERN_NONE) {
            pass->scales[code] = scale_of(history, first, end, pass->request);
        }
    }
    return true;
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
    struct scale_pass pass = {
        history, *(const struct scale_request *)key, {.arena = scope->context->arena}, scales};
    for (size_t code = 0; scales && code < count; code++) {
        scales[code] = NAN;
        if (series && intern_add(&pass.codes, series->names[code]) == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
    }
    *shared = scales;
    return (scales || FAIL_MEMORY(error)) &&
           parallel_for_ranges(scope->context, history->rows.count, TASK_ROWS, fill_scales, &pass,
                               error);
}

bool history_get_scales(const struct scope *scope, uint32_t season, enum error_form form,
                        const double **scales, struct error *error)
{
    struct scale_request request = {season, form};
    return SCOPE_CACHED(scope, CACHE_DATASET, build_scales, request, scales, error);
}
