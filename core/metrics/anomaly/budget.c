/* Precision and recall when only the k highest scores become alerts. */
#include "core/base/sort.h"
#include "core/metrics/anomaly/timeline.h"
#include "core/metrics/tabular/sorted.h"

/* The share of the correct alerts that the order of tied rows may account for. */
#define TIE_TOLERANCE 0.1

static const struct option option_budget = {
    .name = "budget",
    .type = OPTION_INTEGER,
    .help = "How many of the highest scores become alerts. With `per`, it is the number in each "
            "window.",
    .required = true,
    .min = 1,
    .max = 1e12,
};

static const struct option option_per = {
    .name = "per",
    .type = OPTION_DURATION,
    .help = "Renews the budget in each window of this length, such as `1h` or `1d`. Windows are "
            "aligned to 1970-01-01 in UTC, and all series share one budget.",
};

struct budget_request {
    const double *scores;
    const struct codes *labels;
    size_t positive;
    size_t budget;
    int64_t per; /* 0: the table is one window */
};

struct budget_counts {
    size_t alerts;
    size_t hits;
    size_t positives;
    double hits_by_order; /* hits beyond those expected if ties were broken at random */
};

/* `rows` are a window's, in time order, which settles ties. `scores` is scratch for as many. */
static bool count_window(const struct context *context, const struct budget_request *request,
                         const uint32_t *rows, size_t count, double *scores,
                         struct budget_counts *counts, struct error *error)
{
    double cut = -INFINITY;
    size_t at_cut = 0; /* alerts left for rows that score exactly that */
    if (count > request->budget) {
        for (size_t i = 0; i < count; i++) {
            scores[i] = request->scores[rows[i]];
        }
        if (!sort_numbers(context, scores, count, error)) {
            return false;
        }
        cut = scores[count - request->budget];
        for (size_t i = count - request->budget; i < count && scores[i] == cut; i++) {
            at_cut++;
        }
    }
    size_t tie_alerts = at_cut, tied = 0, tied_positives = 0;
    for (size_t i = 0; i < count; i++) {
        double score = request->scores[rows[i]];
        bool takes_tie = score == cut && at_cut > 0;
        bool is_alert = score > cut || takes_tie;
        bool is_positive = codes_at(*request->labels, rows[i]) == request->positive;
        at_cut -= takes_tie;
        counts->alerts += is_alert;
        counts->positives += is_positive;
        counts->hits += is_alert && is_positive;
        counts->hits_by_order += takes_tie && is_positive;
        tied += score == cut;
        tied_positives += score == cut && is_positive;
    }
    if (tied > 0) {
        counts->hits_by_order -= (double)tie_alerts * (double)tied_positives / (double)tied;
    }
    return true;
}

/* The position after the last row in the window of the row at `start`. */
static size_t window_end(const struct column *time, int64_t per, const uint32_t *rows, size_t start,
                         size_t count)
{
    if (per == 0) {
        return count;
    }
    int64_t first = time->times[rows[start]];
    int64_t into_window = first % per < 0 ? first % per + per : first % per;
    size_t end = start + 1;
    while (end < count && time->times[rows[end]] - first < per - into_window) {
        end++;
    }
    return end;
}

static bool count_windows(const struct scope *scope, const struct context *scratch,
                          const struct budget_request *request, struct budget_counts *counts,
                          struct error *error)
{
    const struct column *time = table_column(scope_table(scope), &role_timestamp);
    struct weighted_rows rows = {.context = scratch, .selection = scope->selection};
    size_t count = rows.selection.count;
    const uint32_t *order;
    if (!sorted_by_group_and_time(&rows, NULL, time, &order, error)) {
        return false;
    }
    double *scores = ARENA_NEW(scratch->arena, double, count);
    if (!scores) {
        return FAIL_MEMORY(error);
    }
    for (size_t start = 0, end; start < count; start = end) {
        end = window_end(time, request->per, order, start, count);
        if (!context_may_continue(scratch, error) ||
            !count_window(scratch, request, order + start, end - start, scores, counts, error)) {
            return false;
        }
    }
    return true;
}

static bool build_counts(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    struct budget_counts *counts = ARENA_NEW(scope->context->arena, struct budget_counts, 1);
    struct context scratch;
    if (!counts || !context_with_scratch(scope->context, &scratch, error)) {
        return FAIL_MEMORY(error);
    }
    *shared = counts;
    bool done = count_windows(scope, &scratch, key, counts, error);
    arena_destroy(scratch.arena);
    return done;
}

enum budget_metric {
    PRECISION,
    RECALL
};

static bool plan_budget(const struct metric *metric, const struct config *config,
                        struct column_plan *plan, struct error *error)
{
    (void)metric;
    plan->allows_no_rows = false;
    return task_plan(plan, config, READS_LABEL | READS_SCORES, error) &&
           (config_get(config, &option_per)->given
                ? plan->require(plan, &role_timestamp, error)
                : plan_require_offered(plan, ROLES(&role_timestamp), error));
}

static bool compute_budget(const struct metric *metric, const struct scope *scope,
                           const struct config *config, struct metric_output *output,
                           struct error *error)
{
    struct class_task task;
    const struct column *scores;
    if (!timeline_get_scores(scope, config, &task, &scores, error)) {
        return false;
    }
    struct budget_request request = {scores->numbers, &task.label->codes, task.positive,
                                     (size_t)config_number(config, &option_budget),
                                     config_get(config, &option_per)->microseconds};
    const struct budget_counts *counts;
    if (!SCOPE_CACHED(scope, CACHE_SELECTION, build_counts, request, &counts, error)) {
        return false;
    }
    if (counts->hits_by_order > TIE_TOLERANCE * (double)counts->hits) {
        context_warn(scope->context, WARNING_TIES_DECIDE_ALERTS,
                     "scores tie at the edge of the budget, and the rows' order alone accounts for "
                     "%.1f of the %zu correct alerts",
                     counts->hits_by_order, counts->hits);
    }
    output->score =
        metric->which == PRECISION
            ? score_ratio((double)counts->hits, (double)counts->alerts, "there is no alert")
            : score_ratio((double)counts->hits, (double)counts->positives, "no row is positive");
    return task_report_positive(&task, output, error);
}

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset =                                                                                 \
            "{\"table\": {\"text\": \"label,score\\n1,0.9\\n0,0.8\\n1,0.4\\n1,0.3\\n0,0.1\\n\"}}", \
        .config = "{\"budget\": 2}", .value = (result),                                            \
        .explanation = "The alerts are 0.9 and 0.8, of which one is positive: " working            \
    }

#define BUDGETED(kind)                                                                             \
    .max = 1,                                                                                      \
    .options = OPTIONS(&option_budget, &option_per, &option_positive_label, &option_from_logits),  \
    .protocol = "{\"ties\": \"the earlier timestamp, then the earlier row\"}",                     \
    .required_columns = STRINGS("label", "score"), .plan = plan_budget, .compute = compute_budget, \
    .which = (kind), .details = DETAILS(&timeline_detail),                                         \
    .explainer = &timeline_misranked_explainer

#define ALERTS                                                                                     \
    "The rows with the highest scores become alerts, up to the `budget`. A tie goes to the "       \
    "earlier `timestamp`, and then to the earlier row. "

static const struct metric metrics[] = {
    {
        .name = "precision_at_budget",
        .display_name = "Precision at an alert budget",
        .keywords = STRINGS("precision at k", "precision@k", "P@k"),
        .description = "The share of alerts that are real, when only so many can be raised.",
        .methodology = ALERTS "The value is the alerts on positive rows, over all alerts. This is "
                              "also called precision at k.",
        .example = EXAMPLE(0.5, "1 / 2."),
        BUDGETED(PRECISION),
    },
    {
        .name = "recall_at_budget",
        .display_name = "Recall at an alert budget",
        .keywords = STRINGS("recall at k", "recall@k"),
        .description = "The share of positive rows that are found, when only so many alerts can be "
                       "raised.",
        .methodology = ALERTS "The value is the alerts on positive rows, over all positive rows. "
                              "This is also called recall at k.",
        .example = EXAMPLE(1.0 / 3, "1 of 3 positives."),
        BUDGETED(RECALL),
    },
};

const struct metric_set anomaly_budget_metrics = {&anomaly_family, "alert_budget", metrics,
                                                  COUNT_OF(metrics), METRIC_RANKING};
