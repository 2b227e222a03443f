/* Gaps between groups in how a binary model treats them. */
#include "core/base/name_list.h"
#include "core/metrics/classification/decisions.h"
#include "core/metrics/classification/suspect.h"
#include "core/metrics/fairness/groups.h"
#include "core/metrics/tabular/describe.h"

enum fairness_metric {
    PARITY_DIFFERENCE,
    PARITY_RATIO,
    EQUAL_OPPORTUNITY,
    EQUALIZED_ODDS
};

static unsigned reads_of(const struct metric *metric)
{
    bool is_parity = metric->which == PARITY_DIFFERENCE || metric->which == PARITY_RATIO;
    return READS_DECISIONS | (is_parity ? 0 : READS_LABEL);
}

static bool plan_fairness(const struct metric *metric, const struct config *config,
                          struct column_plan *plan, struct error *error)
{
    return plan->require(plan, &role_group, error) &&
           task_plan(plan, config, reads_of(metric), error) && plan_weighted_rows(plan, error);
}

/* The range of a rate over the groups. A gap is only as sure as its smallest group, so `samples`
 * is the least of their denominators. */
struct rate_range {
    double least, greatest;
    double samples;
    const char *reason;
};

static struct rate_range extremes_of(const struct scope *scope,
                                     const struct fairness_groups *groups, enum group_rate rate)
{
    struct rate_range extremes = {INFINITY, -INFINITY, groups->count ? INFINITY : 0, NULL};
    struct name_list undefined = {0};
    for (size_t i = 0; i < groups->count; i++) {
        struct score score = group_rate(&groups->groups[i], rate);
        extremes.least = fmin(extremes.least, score.value);
        extremes.greatest = fmax(extremes.greatest, score.value);
        extremes.samples = fmin(extremes.samples, score.samples);
        if (score.reason) {
            extremes.reason = score.reason;
            name_list_add(&undefined, groups->groups[i].name);
        }
    }
    if (undefined.count > 0) {
        const char *side = rate == TRUE_POSITIVE_RATE ? "true" : "false";
        context_warn(scope->context, WARNING_GROUP_UNDEFINED,
                     "the gap in %s positive rates is null, because %s: %s", side, extremes.reason,
                     name_list_finish(&undefined));
    }
    if (groups->count < 2) {
        extremes.reason = "there are fewer than two groups to compare";
    }
    return extremes;
}

static struct score gap_of(struct rate_range extremes)
{
    return extremes.reason ? score_undefined(extremes.reason, extremes.samples)
                           : score_of(extremes.greatest - extremes.least, extremes.samples);
}

static struct score ratio_of(struct rate_range extremes)
{
    if (extremes.reason || extremes.greatest <= 0) {
        return score_undefined(extremes.reason ? extremes.reason : "no row is predicted positive",
                               extremes.samples);
    }
    return score_of(extremes.least / extremes.greatest, extremes.samples);
}

static struct score larger_of(struct score a, struct score b)
{
    struct score larger = a.reason || (!b.reason && a.value >= b.value) ? a : b;
    larger.samples = fmin(a.samples, b.samples);
    return larger;
}

static struct score score_groups(const struct scope *scope, const struct fairness_groups *groups,
                                 enum fairness_metric which)
{
    if (which == PARITY_DIFFERENCE || which == PARITY_RATIO) {
        struct rate_range selection = extremes_of(scope, groups, SELECTION_RATE);
        return which == PARITY_RATIO ? ratio_of(selection) : gap_of(selection);
    }
    struct score gap = gap_of(extremes_of(scope, groups, TRUE_POSITIVE_RATE));
    return which == EQUAL_OPPORTUNITY
               ? gap
               : larger_of(gap, gap_of(extremes_of(scope, groups, FALSE_POSITIVE_RATE)));
}

/* A model that selects everybody, or nobody, has no gap. */
static void warn_if_constant(const struct scope *scope, const struct class_task *task,
                             const struct fairness_groups *groups)
{
    struct rate_range selection = extremes_of(scope, groups, SELECTION_RATE);
    if (groups->count > 0 && (selection.greatest == 0 || selection.least == 1)) {
        suspect_constant_class(scope, task, selection.least == 1 ? task->positive : task->negative);
    }
}

static bool compute_fairness(const struct metric *metric, const struct scope *scope,
                             const struct config *config, struct metric_output *output,
                             struct error *error)
{
    struct class_task task;
    const struct fairness_groups *groups;
    if (!task_get(scope, config, reads_of(metric), &task, error) ||
        !groups_get(scope, &task, &groups, error)) {
        return false;
    }
    output->score = score_groups(scope, groups, (enum fairness_metric)metric->which);
    warn_if_constant(scope, &task, groups);
    warn_of_removed_names(scope, table_column(task.table, &role_group));
    return decisions_report(&task, output, error) &&
           ADD_TO_PROTOCOL(output, "groups", json_of_count((double)groups->count), error);
}

static const struct family family = {
    .name = "fairness",
    .display_name = "Fairness",
    .keywords = STRINGS("bias", "discrimination", "protected groups"),
    .data = DATA_TABLE,
    .reference = "Fairlearn, fairlearn.metrics",
    .schema = "table_v1",
    .task_type = "classification",
    .required_columns = STRINGS("group", "label", "prediction or score"),
    .roles = ROLES(&role_group, TASK_ROLES, &role_weight),
};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": \"group,label,prediction\\na,1,1\\na,1,1\\na,0,1\\n"    \
                   "a,0,0\\nb,1,1\\nb,1,0\\nb,0,0\\nb,0,0\\n\"}}",                                 \
        .value = (result), .explanation = (working)                                                \
    }

#define COMPARED(kind)                                                                             \
    .max = 1, .options = OPTIONS(TASK_OPTIONS), .plan = plan_fairness,                             \
    .compute = compute_fairness, .which = (kind),                                                  \
    .protocol =                                                                                    \
        "{\"gap\": \"between the extreme groups\", \"samples\": \"of the smallest group\"}"

static const struct metric metrics[] = {
    {
        .name = "demographic_parity_difference",
        .display_name = "Demographic parity difference",
        .keywords = STRINGS("statistical parity"),
        .description = "The widest gap between groups in the share predicted positive.",
        .methodology = "A group's selection rate is the share of its rows that are predicted "
                       "positive. The value is the highest rate minus the lowest, as "
                       "fairlearn.metrics.demographic_parity_difference. It is null with fewer "
                       "than two groups.",
        .direction = LOWER_IS_BETTER,
        .required_columns = STRINGS("group", "prediction or score"),
        .example = EXAMPLE(0.5, "3/4 of group a are selected, and 1/4 of group b."),
        .details = DETAILS(&selection_rates_detail),
        COMPARED(PARITY_DIFFERENCE),
    },
    {
        .name = "demographic_parity_ratio",
        .display_name = "Demographic parity ratio",
        .keywords = STRINGS("disparate impact", "adverse impact", "80% rule"),
        .description = "The lowest group's selection rate over the highest group's. The "
                       "four-fifths rule asks for at least 0.8.",
        .methodology = "As fairlearn.metrics.demographic_parity_ratio. It is null if no row is "
                       "predicted positive, or if there are fewer than two groups.",
        .required_columns = STRINGS("group", "prediction or score"),
        .example = EXAMPLE(1.0 / 3, "1/4 of group b are selected, over 3/4 of group a."),
        .details = DETAILS(&selection_rates_detail),
        COMPARED(PARITY_RATIO),
    },
    {
        .name = "equal_opportunity_difference",
        .display_name = "Equal opportunity difference",
        .description = "The widest gap between groups in the share of positives that are found.",
        .methodology = "The highest true positive rate minus the lowest, as "
                       "fairlearn.metrics.equal_opportunity_difference. It is null if a group has "
                       "no positive row.",
        .direction = LOWER_IS_BETTER,
        .example = EXAMPLE(0.5, "2 of group a's 2 positives are found, and 1 of group b's 2."),
        .details = DETAILS(&error_rates_detail),
        COMPARED(EQUAL_OPPORTUNITY),
    },
    {
        .name = "equalized_odds_difference",
        .display_name = "Equalized odds difference",
        .keywords = STRINGS("equalised odds"),
        .description = "The widest gap between groups in either kind of error.",
        .methodology = "The larger of the gaps in true positive rate and false positive rate, as "
                       "fairlearn.metrics.equalized_odds_difference, but null if a group lacks "
                       "positive or negative rows.",
        .direction = LOWER_IS_BETTER,
        .example = EXAMPLE(0.5, "The true positive rates are 1 and 1/2, and the false positive "
                                "rates 1/2 and 0."),
        .details = DETAILS(&error_rates_detail),
        COMPARED(EQUALIZED_ODDS),
    },
};

const struct metric_set fairness_metrics = {&family, "group_rates", metrics, COUNT_OF(metrics),
                                            METRIC_POINTWISE};
