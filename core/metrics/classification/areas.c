/* The ROC and precision-recall curves, the areas under them, and two points on the ROC curve. */
#include "core/metrics/chart.h"
#include "core/metrics/classification/average.h"
#include "core/metrics/classification/confusion.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/classification/misranked.h"
#include "core/metrics/classification/ranking.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/tabular/describe.h"

enum curve_kind {
    ROC,
    PRECISION_RECALL
};

enum {
    READS = READS_LABEL | READS_SCORES | READS_ALL_CLASSES,
    CURVE_LIMIT = 10 /* classes in one chart */
};

static const struct option option_max_fpr = {
    .name = "max_fpr",
    .type = OPTION_NUMBER,
    .help = "The highest false positive rate allowed, as a fraction: 0.01 is 1%.",
    .required = true,
    .min = 0,
    .max = 1,
};

struct ranked_classes {
    struct class_task task;
    enum class_average average;
    struct ranking_request request;
    const struct roc_summary *rankings;
};

static bool rank(const struct scope *scope, const struct config *config,
                 struct ranked_classes *ranked, struct error *error)
{
    struct class_task *task = &ranked->task;
    if (!task_get(scope, config, READS, task, error)) {
        return false;
    }
    /* One score ranks one class, so there is nothing to average. */
    ranked->average = AVERAGE_BINARY;
    if (task->class_scores && !average_resolve(task, &ranked->average, error)) {
        return false;
    }
    struct ranking_request *request = &ranked->request;
    if (ranked->average == AVERAGE_BINARY) {
        *request = (struct ranking_request){
            &task->label->codes, NULL,  1,
            task->positive,      false, config_number(config, &option_max_fpr)};
        if (!scores_of_positive(scope, task, &request->columns, error)) {
            return false;
        }
    } else {
        const struct class_scores *scores;
        if (!class_scores_get(scope, task, &scores, error)) {
            return false;
        }
        *request = (struct ranking_request){&task->label->codes,
                                            scores->columns,
                                            scores->count,
                                            CLASS_NONE,
                                            ranked->average == AVERAGE_MICRO,
                                            0};
    }
    return rankings_get(scope, *request, &ranked->rankings, error);
}

static struct score area_of(enum curve_kind area, const struct roc_summary *ranking, double samples)
{
    if (!ranking_is_defined(ranking)) {
        return score_undefined(ranking->all.positives > 0 ? "no row has a negative label"
                                                          : "no row has a positive label",
                               samples);
    }
    return score_of(area == ROC ? ranking->roc_auc : ranking->average_precision, samples);
}

static bool score_positive_class(const struct metric *metric, const struct scope *scope,
                                 const struct ranked_classes *ranked, struct metric_output *output,
                                 struct error *error)
{
    enum curve_kind area = (enum curve_kind)metric->which;
    struct roc_point all = ranked->rankings->all;
    double total = all.positives + all.negatives;
    struct class_score *class = ARENA_NEW(scope->context->arena, struct class_score, 1);
    if (!class) {
        return FAIL_MEMORY(error);
    }
    class->name = task_class_name(&ranked->task, ranked->task.positive);
    class->score = area_of(area, ranked->rankings, all.positives);
    output->classes = class;
    output->class_count = 1;
    output->score = area_of(area, ranked->rankings, area == ROC ? total : all.positives);
    if (area == ROC) {
        output->score.support = 2 * fmin(all.positives, all.negatives);
        classification_warn_if_rare(scope, metric, output, class->name, all.positives / total,
                                    "pr_auc");
    }
    return task_report_positive(&ranked->task, output, error);
}

/* Scores each class that is some row's label or decision, and averages them unless pooled. */
static bool score_classes(const struct metric *metric, const struct scope *scope,
                          const struct ranked_classes *ranked,
                          const struct confusion_counts *confusion, struct metric_output *output,
                          struct error *error)
{
    struct ranking_request each = ranked->request;
    each.pooled = false;
    const struct class_scores *scores;
    const struct roc_summary *rankings;
    if (!class_scores_get(scope, &ranked->task, &scores, error) ||
        !rankings_get(scope, each, &rankings, error)) {
        return false;
    }
    size_t count = confusion->class_count;
    struct class_score *classes = ARENA_NEW(scope->context->arena, struct class_score, count);
    if (!classes) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t code = confusion->classes[i].code;
        uint32_t column = scores->column_of_class[code];
        double labelled = counts_actual(&confusion->classes[i]);
        classes[i].name = task_class_name(&ranked->task, code);
        classes[i].score =
            area_of((enum curve_kind)metric->which,
                    column == CLASS_NONE ? &(struct roc_summary){0} : &rankings[column], labelled);
    }
    output->classes = classes;
    output->class_count = count;
    if (!ranked->request.pooled) {
        output->score = average_classes(scope, metric, output, confusion, ranked->average);
    }
    return true;
}

static bool plan_area(const struct metric *metric, const struct config *config,
                      struct column_plan *plan, struct error *error)
{
    (void)metric;
    return classification_plan(plan, config, READS, error);
}

static bool compute_area(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    struct ranked_classes ranked;
    if (!rank(scope, config, &ranked, error) ||
        !average_report(scope, &ranked.task, ranked.average, output, error)) {
        return false;
    }
    if (ranked.average == AVERAGE_BINARY) {
        return score_positive_class(metric, scope, &ranked, output, error);
    }
    if (ranked.request.pooled) {
        output->score = area_of((enum curve_kind)metric->which, ranked.rankings,
                                ranked.rankings->all.positives);
        if (!scope->wants_classes) {
            return true;
        }
    }
    const struct confusion_counts *confusion;
    return confusion_get(scope, &ranked.task, &confusion, error) &&
           score_classes(metric, scope, &ranked, confusion, output, error);
}

enum roc_point_metric {
    KS,
    RECALL_AT_FPR
};

static const char *check_max_fpr(const struct config *config)
{
    return config_number(config, &option_max_fpr) < 1
               ? NULL
               : "max_fpr must be below 1, where every model has a recall of 1. It is a fraction: "
                 "1% is 0.01";
}

static bool compute_operating_point(const struct metric *metric, const struct scope *scope,
                                    const struct config *config, struct metric_output *output,
                                    struct error *error)
{
    struct ranked_classes ranked;
    if (!rank(scope, config, &ranked, error) ||
        !task_require_binary(&ranked.task, metric->name, error)) {
        return false;
    }
    const struct roc_summary *curve = ranked.rankings;
    bool is_ks = metric->which == KS;
    output->score = area_of(ROC, curve, curve->all.positives + (is_ks ? curve->all.negatives : 0));
    if (!output->score.reason) {
        output->score.value = is_ks ? curve->ks : curve->recall_at_fpr;
        output->score.support = (is_ks ? 2 : 1) * fmin(curve->all.positives, curve->all.negatives);
    }
    /* With few negatives the threshold is just above all of them, and resampling never moves it
     * further. */
    if (!is_ks && curve->all.negatives * ranked.request.max_fpr < TAIL_LEAST_ROWS) {
        output->no_interval =
            "max_fpr allows fewer than 5 false positives, which is too few to bound the recall";
    }
    return task_report_positive(&ranked.task, output, error);
}

static bool add_curve(json_t *chart, enum curve_kind area, struct text name,
                      const struct roc_summary *ranking)
{
    double points[CHART_POINT_LIMIT][2] = {{0, 0}};
    size_t count = 1;
    struct roc_point all = ranking->all, last = {0};
    for (size_t i = 0; i <= ranking->point_count; i++) {
        struct roc_point point = i < ranking->point_count ? ranking->points[i] : all;
        if (point.positives == last.positives && point.negatives == last.negatives) {
            continue;
        }
        double recall = point.positives / all.positives;
        points[count][0] = area == ROC ? point.negatives / all.negatives : recall;
        points[count][1] =
            area == ROC ? recall : point.positives / (point.positives + point.negatives);
        count++;
        last = point;
    }
    if (area == PRECISION_RECALL) {
        points[0][1] = points[1][1]; /* precision is not interpolated, so it starts flat */
    }
    return chart_add_series(chart, name, points[0], count, 2);
}

/* The classes with the most positives, most first. Returns how many there are. */
static size_t choose_curves(const struct ranked_classes *ranked, size_t chosen[CURVE_LIMIT + 1])
{
    const struct roc_summary *rankings = ranked->rankings;
    size_t count = 0;
    for (size_t i = 0; i < (ranked->request.pooled ? 1 : ranked->request.column_count); i++) {
        if (!ranking_is_defined(&rankings[i])) {
            continue;
        }
        size_t at = count;
        for (; at > 0 && rankings[chosen[at - 1]].all.positives < rankings[i].all.positives; at--) {
            chosen[at] = chosen[at - 1];
        }
        chosen[at] = i;
        count += count < CURVE_LIMIT;
    }
    return count;
}

/* NULL when memory is short. */
static const char *curve_name(struct arena *arena, const struct ranked_classes *ranked,
                              size_t index)
{
    if (ranked->request.pooled) {
        return "all classes pooled";
    }
    struct text name =
        task_class_name(&ranked->task, ranking_positive_class(&ranked->request, index));
    return arena_printf(arena, "class %.*s", TEXT_ARGS(name));
}

static bool build_curves(const struct scope *scope, const struct config *config,
                         enum curve_kind area, json_t **chart, struct error *error)
{
    struct ranked_classes ranked;
    if (!rank(scope, config, &ranked, error)) {
        return false;
    }
    size_t chosen[CURVE_LIMIT + 1];
    size_t count = choose_curves(&ranked, chosen);
    if (count == 0) {
        return true;
    }
    json_t *lines = area == ROC ? chart_lines("ROC curve", "false positive rate",
                                              "true positive rate", FRAME_UNIT_DIAGONAL)
                                : chart_lines("Precision-recall curve", "recall", "precision",
                                              FRAME_UNIT_SQUARE);
    bool filled = true;
    for (size_t i = 0; filled && i < count; i++) {
        const char *name = curve_name(scope->context->arena, &ranked, chosen[i]);
        filled = name && add_curve(lines, area, text_of(name), &ranked.rankings[chosen[i]]);
    }
    return chart_finish(lines, filled, chart, error);
}

static bool build_roc_curves(const struct scope *scope, const struct config *config, json_t **chart,
                             struct error *error)
{
    return build_curves(scope, config, ROC, chart, error);
}

static bool build_precision_recall_curves(const struct scope *scope, const struct config *config,
                                          json_t **chart, struct error *error)
{
    return build_curves(scope, config, PRECISION_RECALL, chart, error);
}

static const struct detail roc_curves = {.name = "roc_curve", .build = build_roc_curves};
static const struct detail precision_recall_curves = {.name = "precision_recall_curve",
                                                      .build = build_precision_recall_curves};

#define EXAMPLE_DATASET                                                                            \
    "{\"table\": {\"text\": \"label,score\\n1,0.9\\n0,0.7\\n1,0.6\\n0,0.6\\n0,0.2\\n\"}}"

#define AREA(area)                                                                                 \
    .max = 1, .options = OPTIONS(&option_average, &option_positive_label, &option_from_logits),    \
    .required_columns = STRINGS("label", "score or score_<class>"), .has_classes = true,           \
    .plan = plan_area, .compute = compute_area, .which = (area),                                   \
    .details = DETAILS(&roc_curves, &precision_recall_curves), .explainer = &misranked_explainer

#define OPERATING_POINT(point)                                                                     \
    .max = 1, .required_columns = STRINGS("label", "score"), .plan = plan_area,                    \
    .compute = compute_operating_point, .which = (point), .details = DETAILS(&roc_curves),         \
    .explainer = &misranked_explainer

#define AVERAGING                                                                                  \
    " It ranks the raw scores, and is null unless there are both positive and negative rows. "     \
    "With `score_<class>` columns, each class is ranked against the rest."

static const struct metric metrics[] = {
    {
        .name = "roc_auc",
        .display_name = "ROC AUC",
        .keywords = STRINGS("ROC-AUC", "AUROC", "AUC-ROC", "c-statistic", "Gini"),
        .description = "The chance that a positive row outscores a negative one.",
        .methodology = "The area under the ROC curve, as sklearn.metrics.roc_auc_score. A tie "
                       "between a positive and a negative row counts as half a win." AVERAGING,
        .protocol = "{\"ties\": \"count half\", \"multiclass\": \"one against the rest\"}",
        .example = {.dataset = EXAMPLE_DATASET,
                    .value = 0.75,
                    .explanation = "Of 6 pairs, the positive wins 4 and ties 1: 4.5 / 6."},
        AREA(ROC),
    },
    {
        .name = "pr_auc",
        .display_name = "PR AUC (average precision)",
        .keywords = STRINGS("PR-AUC", "AUPRC", "AUC-PR", "AP"),
        .description = "The area under the precision-recall curve. When positives are rare, it "
                       "says more than ROC AUC.",
        .methodology = "As sklearn.metrics.average_precision_score. The threshold is lowered "
                       "through each distinct score, and each gain in recall is multiplied by the "
                       "precision there. There is no interpolation." AVERAGING,
        .protocol = "{\"interpolation\": \"none\", \"multiclass\": \"one against the rest\"}",
        .example = {.dataset = EXAMPLE_DATASET,
                    .value = 0.75,
                    .explanation = "Recall gains a half at 0.9, with precision 1, and a half at "
                                   "0.6, with precision 2/4."},
        AREA(PRECISION_RECALL),
    },
    {
        .name = "ks",
        .display_name = "Kolmogorov-Smirnov statistic",
        .description =
            "How well the best single threshold separates positive rows from negative ones.",
        .methodology =
            "The largest true positive rate minus false positive rate on the curve of "
            "sklearn.metrics.roc_curve. It is 0 for a model that ranks the classes the wrong way "
            "round, and null unless there are both positive and negative rows.",
        .keywords = STRINGS("KS", "Youden's J", "credit scoring"),
        .options = OPTIONS(&option_positive_label, &option_from_logits),
        .example = {.dataset = EXAMPLE_DATASET,
                    .value = 0.5,
                    .explanation =
                        "A threshold of 0.9 finds 1 of the 2 positives, with no false positive."},
        OPERATING_POINT(KS),
    },
    {
        .name = "recall_at_fpr",
        .display_name = "Recall at a false positive rate",
        .description = "The share of positive rows that can be found without passing a given false "
                       "positive rate.",
        .methodology =
            "The largest recall among the points of sklearn.metrics.roc_curve whose false positive "
            "rate is at most `max_fpr`. There is no interpolation, so rows with equal scores are "
            "flagged together. It is null unless there are both positive and negative rows.",
        .keywords = STRINGS("TPR at FPR", "TPR@FPR", "sensitivity at specificity", "TAR at FAR",
                            "operating point"),
        .options = OPTIONS(&option_max_fpr, &option_positive_label, &option_from_logits),
        .protocol = "{\"interpolation\": \"none\"}",
        .example = {.dataset = EXAMPLE_DATASET,
                    .config = "{\"max_fpr\": 0.5}",
                    .value = 0.5,
                    .explanation = "Finding the second positive would flag 2 of the 3 negatives, "
                                   "so only 1 of 2 is found."},
        .check = check_max_fpr,
        OPERATING_POINT(RECALL_AT_FPR),
    },
};

const struct metric_set classification_areas_metrics = {&classification_family, "ranking", metrics,
                                                        COUNT_OF(metrics), METRIC_RANKING};
