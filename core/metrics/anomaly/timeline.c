#include "core/metrics/anomaly/timeline.h"

#include "core/metrics/classification/misranked.h"
#include "core/metrics/classification/scores.h"

#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/sorted.h"

bool timeline_plan(struct column_plan *plan, const struct config *config, unsigned reads,
                   struct error *error)
{
    plan->allows_no_rows = false;
    return task_plan(plan, config, reads | READS_LABEL, error) &&
           plan_require_offered(plan, ROLES(&role_timestamp, &role_series), error);
}

struct span_list {
    struct arena *arena;
    struct row_span *spans;
    size_t count, capacity;
};

static bool add_span(struct span_list *list, uint32_t start, uint32_t end)
{
    if (!ARRAY_RESERVE(list->arena, list->spans, list->capacity, list->count + 1)) {
        return false;
    }
    list->spans[list->count++] = (struct row_span){start, end};
    return true;
}

static bool build_timeline(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    (void)key;
    const struct column *series = table_column(scope_table(scope), &role_series);
    const struct column *time = table_column(scope_table(scope), &role_timestamp);
    struct weighted_rows rows = rows_selected(scope);
    struct timeline *timeline = ARENA_NEW(scope->context->arena, struct timeline, 1);
    if (!timeline) {
        return FAIL_MEMORY(error);
    }
    if (!sorted_by_group_and_time(&rows, series, time, &timeline->rows, error)) {
        return false;
    }
    const uint32_t *order = timeline->rows;
    struct span_list list = {.arena = scope->context->arena};
    uint32_t count = (uint32_t)rows.selection.count;
    for (uint32_t start = 0, end; start < count; start = end) {
        end = series ? start + 1 : count;
        while (end < count &&
               codes_at(series->codes, order[end]) == codes_at(series->codes, order[start])) {
            end++;
        }
        if (!add_span(&list, start, end)) {
            return FAIL_MEMORY(error);
        }
    }
    timeline->series = (struct row_spans){list.spans, list.count};
    *shared = timeline;
    return true;
}

bool timeline_get(const struct scope *scope, const struct timeline **timeline, struct error *error)
{
    return scope_cached(scope, CACHE_SELECTION, build_timeline, "", 0, (const void **)timeline,
                        error);
}

struct run_request {
    const struct codes *codes;
    size_t positive;
};

static bool add_runs(struct span_list *list, const struct run_request *marked, const uint32_t *rows,
                     struct row_span series)
{
    for (uint32_t at = series.start; at < series.end; at++) {
        uint32_t start = at;
        while (at < series.end && codes_at(*marked->codes, rows[at]) == marked->positive) {
            at++;
        }
        if (at > start && !add_span(list, start, at)) {
            return false;
        }
    }
    return true;
}

static bool build_runs(const struct scope *scope, const void *key, const void **shared,
                       struct error *error)
{
    const struct timeline *timeline;
    if (!timeline_get(scope, &timeline, error)) {
        return false;
    }
    struct span_list list = {.arena = scope->context->arena};
    for (size_t i = 0; i < timeline->series.count; i++) {
        if (!add_runs(&list, key, timeline->rows, timeline->series.spans[i])) {
            return FAIL_MEMORY(error);
        }
    }
    struct row_spans *runs = ARENA_NEW(list.arena, struct row_spans, 1);
    if (!runs) {
        return FAIL_MEMORY(error);
    }
    *runs = (struct row_spans){list.spans, list.count};
    *shared = runs;
    return true;
}

void timeline_check_order(const struct scope *scope, const struct class_task *task)
{
    const struct column *score = task->score;
    size_t count = task->table->row_count;
    if (!score || score->least == score->greatest || count < SUSPECT_LEAST_ROWS ||
        !scope_is_whole(scope) || table_column(task->table, &role_timestamp)) {
        return;
    }
    bool rises = true, falls = true;
    size_t steps = 0;
    for (size_t row = 1; row < count && (rises || falls); row++) {
        rises &= score->numbers[row] >= score->numbers[row - 1];
        falls &= score->numbers[row] <= score->numbers[row - 1];
        steps += score->numbers[row] != score->numbers[row - 1];
    }
    if ((rises || falls) && steps >= SUSPECT_LEAST_ROWS / 2) {
        context_warn(
            scope->context, WARNING_ROWS_SORTED_BY_SCORE,
            "the rows are sorted by \"%s\", and no timestamp column gives their order in time",
            score->name);
    }
}

bool timeline_get_runs(const struct scope *scope, const struct codes *codes, uint32_t positive,
                       const struct row_spans **runs, struct error *error)
{
    struct run_request marked = {codes, positive};
    return SCOPE_CACHED(scope, CACHE_SELECTION, build_runs, marked, runs, error);
}

bool timeline_get_scores(const struct scope *scope, const struct config *config,
                         struct class_task *task, const struct column **scores, struct error *error)
{
    return task_get(scope, config, READS_LABEL | READS_SCORES | READS_FLAGS, task, error) &&
           scores_of_positive(scope, task, scores, error);
}

bool timeline_describe(const struct scope *scope, const struct config *config, size_t unit,
                       json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(
        scope, ROLES(&role_series, &role_timestamp, &role_label, &role_prediction, &role_score),
        unit, facts, error);
}

static bool find_misranked(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    struct class_task task;
    const struct column *scores;
    struct weighted_rows rows = rows_selected(scope);
    return timeline_get_scores(scope, config, &task, &scores, error) &&
           misranked_shares(&rows, &task, scores, losses, error);
}

const struct explainer timeline_misranked_explainer = {
    .loss = "share of the other class that it is misranked against",
    .losses = find_misranked,
    .describe = timeline_describe,
};
