/* Metrics of hard decisions, all from one count of hits and misses. */
#include "core/base/sum.h"
#include "core/metrics/classification/average.h"
#include "core/metrics/classification/confusion.h"
#include "core/metrics/classification/decisions.h"
#include "core/metrics/classification/family.h"
#include "core/metrics/classification/scores.h"
#include "core/metrics/classification/suspect.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/row_function.h"

/* Only the default average depends on how many classes the score_ columns name. */
static unsigned reads_of(const struct metric *metric, const struct config *config)
{
    bool needs_class_count = metric->has_classes && config_choice(config, &option_average) < 0;
    return READS_LABEL | READS_DECISIONS | (needs_class_count ? READS_ALL_CLASSES : 0);
}

static bool plan_counts(const struct metric *metric, const struct config *config,
                        struct column_plan *plan, struct error *error)
{
    return classification_plan(plan, config, reads_of(metric, config), error);
}

static bool count(const struct metric *metric, const struct scope *scope,
                  const struct config *config, struct class_task *task,
                  const struct confusion_counts **confusion, struct metric_output *output,
                  struct error *error)
{
    return task_get(scope, config, reads_of(metric, config), task, error) &&
           confusion_get(scope, task, confusion, error) && decisions_report(task, output, error);
}

static struct score pooled_rate(const struct scope *scope, enum class_rate rate,
                                const struct confusion_counts *confusion)
{
    double wrong = confusion->total - confusion->correct;
    struct class_counts pooled = {
        .hits = confusion->correct,
        .misses = wrong,
        .false_alarms = wrong,
        .rejections = confusion->total * ((double)confusion->class_count - 1) - wrong,
    };
    struct score score = class_rate_of(scope, rate, &pooled);
    /* Specificity counts each row once for every other class, and those are not independent. */
    score.is_share = score.is_share && rate != RATE_SPECIFICITY;
    score.samples = confusion->total;
    return score;
}

/* Predicting one class for every row gives it a recall of 1, and the others a specificity of 1. */
static void warn_if_constant(const struct scope *scope, const struct class_task *task,
                             const struct confusion_counts *confusion)
{
    for (size_t i = 0; i < confusion->class_count; i++) {
        const struct class_counts *counts = &confusion->classes[i];
        if (counts->false_alarms > 0 &&
            counts->misses + counts->rejections <= 1e-12 * confusion->total) {
            suspect_constant_class(scope, task, counts->code);
        }
    }
}

/* Predictions under other names than the labels' are never a false positive of a real class. */
static void warn_of_unknown_classes(const struct scope *scope, const struct class_task *task,
                                    const struct confusion_counts *confusion)
{
    double unknown = 0;
    for (size_t i = 0; i < confusion->class_count; i++) {
        unknown +=
            counts_actual(&confusion->classes[i]) == 0 ? confusion->classes[i].false_alarms : 0;
    }
    if (task->prediction && !task_is_binary(task) && scope_is_whole(scope) &&
        2 * unknown > confusion->total) {
        context_warn(scope->context, WARNING_CLASSES_DIFFER,
                     "most predictions are classes that no label has: write the predictions with "
                     "the labels' classes");
    }
}

static bool compute_rate(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    enum class_rate rate = (enum class_rate)metric->which;
    struct class_task task;
    const struct confusion_counts *confusion;
    enum class_average average;
    if (!count(metric, scope, config, &task, &confusion, output, error) ||
        !average_resolve(&task, &average, error)) {
        return false;
    }
    size_t class_count = confusion->class_count;
    struct class_score *classes = ARENA_NEW(scope->context->arena, struct class_score, class_count);
    if (!classes) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < class_count; i++) {
        const struct class_counts *counts = &confusion->classes[i];
        classes[i] = (struct class_score){task_class_name(&task, counts->code),
                                          class_rate_of(scope, rate, counts)};
    }
    output->classes = classes;
    output->class_count = class_count;
    if (average == AVERAGE_BINARY) {
        struct class_counts positive = confusion_of_class(confusion, task.positive);
        output->score = class_rate_of(scope, rate, &positive);
    } else if (average == AVERAGE_MICRO) {
        output->score = pooled_rate(scope, rate, confusion);
    } else {
        output->score = average_classes(scope, metric, output, confusion, average);
    }
    if (rate == RATE_RECALL || rate == RATE_SPECIFICITY) {
        warn_if_constant(scope, &task, confusion);
    }
    if (rate == RATE_SPECIFICITY) {
        warn_of_unknown_classes(scope, &task, confusion);
    }
    return average_report(scope, &task, average, output, error);
}

static bool compute_accuracy(const struct metric *metric, const struct scope *scope,
                             const struct config *config, struct metric_output *output,
                             struct error *error)
{
    struct class_task task;
    const struct confusion_counts *confusion;
    if (!count(metric, scope, config, &task, &confusion, output, error)) {
        return false;
    }
    output->score = score_share(scope, confusion->correct, confusion->total, reason_no_rows);
    for (size_t i = 0; task_is_binary(&task) && i < confusion->class_count; i++) {
        const struct class_counts *counts = &confusion->classes[i];
        classification_warn_if_rare(scope, metric, output, task_class_name(&task, counts->code),
                                    counts_actual(counts) / confusion->total,
                                    "balanced_accuracy, recall and precision, or pr_auc");
    }
    return true;
}

static struct score balanced_accuracy(const struct confusion_counts *confusion)
{
    struct sum recalls = {0};
    size_t labelled = 0;
    for (size_t i = 0; i < confusion->class_count; i++) {
        double actual = counts_actual(&confusion->classes[i]);
        if (actual > 0) {
            sum_add(&recalls, confusion->classes[i].hits / actual);
            labelled++;
        }
    }
    if (labelled < 2) {
        return score_undefined("the labels have fewer than two classes", confusion->total);
    }
    return score_of(sum_value(recalls) / (double)labelled, confusion->total);
}

/* Gorodkin's formula, taken class by class and in shares of the total: n^2 - sum t^2 would cancel
 * when one class holds nearly every row. */
static struct score matthews_correlation(const struct confusion_counts *confusion)
{
    double total = confusion->total;
    struct sum covariance = {0}, actual_spread = {0}, predicted_spread = {0};
    size_t labelled = 0, predicted = 0;
    for (size_t i = 0; i < confusion->class_count; i++) {
        const struct class_counts *counts = &confusion->classes[i];
        double hits = counts->hits / total, misses = counts->misses / total;
        double false_alarms = counts->false_alarms / total, rejections = counts->rejections / total;
        sum_add(&covariance, hits * rejections - misses * false_alarms);
        sum_add(&actual_spread, (hits + misses) * (false_alarms + rejections));
        sum_add(&predicted_spread, (hits + false_alarms) * (misses + rejections));
        labelled += counts_actual(counts) > 0;
        predicted += counts_predicted(counts) > 0;
    }
    if (labelled < 2) {
        return score_undefined("the labels have fewer than two classes", total);
    }
    if (predicted < 2) {
        return score_undefined("every row is predicted to be of one class", total);
    }
    double value =
        sum_value(covariance) / sqrt(sum_value(actual_spread) * sum_value(predicted_spread));
    return score_of(fabs(value) > 1 ? copysign(1, value) : value, total);
}

enum confusion_summary {
    BALANCED_ACCURACY,
    MCC
};

static bool compute_summary(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error)
{
    struct class_task task;
    const struct confusion_counts *confusion;
    if (!count(metric, scope, config, &task, &confusion, output, error)) {
        return false;
    }
    output->score =
        metric->which == MCC ? matthews_correlation(confusion) : balanced_accuracy(confusion);
    output->score.support = confusion_support(confusion);
    if (metric->which == BALANCED_ACCURACY) {
        warn_of_removed_names(scope, task.label);
    }
    return true;
}

/* How far the scores were from the right answer, which puts confident mistakes first. */
static double margin_of_mistake(const struct class_task *task, const struct class_scores *scores,
                                size_t row)
{
    if (scores) {
        uint32_t column = scores->column_of_class[codes_at(task->label->codes, row)];
        return scores->top_scores[row] - scores->columns[column].numbers[row];
    }
    if (!task->score) {
        return 0;
    }
    double score = task->score->numbers[row];
    if (config_flag(task->config, &option_from_logits)) {
        score = 1 / (1 + exp(-score));
    }
    return fabs(score - config_number(task->config, &option_decision_threshold));
}

static bool find_mistakes(const struct scope *scope, const struct config *config, double *losses,
                          struct error *error)
{
    struct class_task task;
    const struct codes *decisions;
    const struct class_scores *scores = NULL;
    if (!task_get(scope, config, READS_LABEL | READS_DECISIONS, &task, error) ||
        !decisions_get(scope, &task, &decisions, error) ||
        (task.class_scores && !class_scores_get(scope, &task, &scores, error))) {
        return false;
    }
    uint32_t only = explained_class_code(scope);
    for (size_t row = 0; row < task.table->row_count; row++) {
        uint32_t label = codes_at(task.label->codes, row), decision = codes_at(*decisions, row);
        bool wrong = label != decision && (only == CLASS_NONE || only == label || only == decision);
        losses[row] = wrong ? 1 + margin_of_mistake(&task, scores, row) : 0;
    }
    return true;
}

static const struct explainer mistakes = {
    .loss = "1 for a wrong class, plus the margin of its score",
    .losses = find_mistakes,
    .describe = classification_describe,
};

/* TP 2, FN 1, FP 2 and TN 3. */
#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset = "{\"table\": {\"text\": "                                                       \
                   "\"label,prediction\\n1,1\\n1,1\\n1,0\\n0,1\\n0,1\\n0,0\\n0,0\\n0,0\\n\"}}",    \
        .value = (result), .explanation = "TP = 2, FN = 1, FP = 2 and TN = 3, so " working         \
    }

#define COUNTED                                                                                    \
    .max = 1, .plan = plan_counts, .details = DETAILS(&confusion_matrix_detail),                   \
    .explainer = &mistakes

#define RATE(rate)                                                                                 \
    COUNTED, .options = OPTIONS(&option_average, TASK_OPTIONS), .has_classes = true,               \
             .compute = compute_rate, .which = (rate),                                             \
             .protocol = "{\"undefined_class\": \"counts as 0 in an average\"}"

#define AVERAGING                                                                                  \
    " With more than two classes, each class in the labels or predictions is scored against the "  \
    "rest, and `average` combines them."

static const struct metric metrics[] = {
    {
        .name = "accuracy",
        .display_name = "Accuracy",
        .keywords = STRINGS("top-1", "error rate"),
        .description = "The share of rows whose predicted class is their label.",
        .methodology =
            "As sklearn.metrics.accuracy_score. A row's predicted class is its `prediction`. "
            "Without that column, it is the class with the largest `score_<class>`, and the "
            "leftmost wins a tie. With a single `score`, a row is positive if its score is at "
            "least `decision_threshold`. Every metric of predicted classes follows this rule.",
        .options = OPTIONS(TASK_OPTIONS),
        .compute = compute_accuracy,
        .example = EXAMPLE(0.625, "5 of 8 rows are right."),
        COUNTED,
    },
    {
        .name = "precision",
        .display_name = "Precision",
        .keywords = STRINGS("positive predictive value", "PPV"),
        .description = "The share of rows predicted positive that are positive.",
        .methodology = "TP / (TP + FP), as sklearn.metrics.precision_score, but null when no row "
                       "is predicted positive." AVERAGING,
        .example = EXAMPLE(0.5, "2 / (2 + 2)."),
        RATE(RATE_PRECISION),
    },
    {
        .name = "recall",
        .display_name = "Recall",
        .keywords =
            STRINGS("sensitivity", "true positive rate", "TPR", "hit rate", "false negative rate"),
        .description = "The share of positive rows that are predicted positive.",
        .methodology = "TP / (TP + FN), as sklearn.metrics.recall_score, but null when no row is "
                       "positive." AVERAGING,
        .example = EXAMPLE(2.0 / 3, "2 / (2 + 1)."),
        RATE(RATE_RECALL),
    },
    {
        .name = "specificity",
        .display_name = "Specificity",
        .keywords =
            STRINGS("true negative rate", "TNR", "false positive rate", "FPR", "selectivity"),
        .description = "The share of negative rows that are predicted negative.",
        .methodology =
            "TN / (TN + FP), from the counts of sklearn.metrics.multilabel_confusion_matrix. It is "
            "null if no row is negative." AVERAGING,
        .example = EXAMPLE(0.6, "3 / (3 + 2)."),
        RATE(RATE_SPECIFICITY),
    },
    {
        .name = "f1",
        .display_name = "F1 score",
        .keywords = STRINGS("F-score", "F-measure", "macro-F1", "micro-F1"),
        .description = "The harmonic mean of precision and recall.",
        .methodology = "2TP / (2TP + FP + FN), as sklearn.metrics.f1_score. It is 0 if there are "
                       "positive rows and none is found. It is null if no label and no prediction "
                       "is positive." AVERAGING,
        .example = EXAMPLE(4.0 / 7, "4 / (4 + 2 + 1)."),
        RATE(RATE_F1),
    },
    {
        .name = "balanced_accuracy",
        .display_name = "Balanced accuracy",
        .keywords = STRINGS("unweighted average recall", "UAR"),
        .description = "Accuracy as if every class were equally common.",
        .methodology = "The mean recall of the classes in the labels, as "
                       "sklearn.metrics.balanced_accuracy_score. It is null if the labels have "
                       "fewer than two classes.",
        .options = OPTIONS(TASK_OPTIONS),
        .compute = compute_summary,
        .which = BALANCED_ACCURACY,
        .example = EXAMPLE(19.0 / 30, "the recalls are 2/3 and 3/5."),
        COUNTED,
    },
    {
        .name = "mcc",
        .display_name = "Matthews correlation",
        .keywords = STRINGS("phi coefficient"),
        .description = "The correlation of labels and predictions: 1 is perfect and 0 is chance.",
        .methodology = "As sklearn.metrics.matthews_corrcoef, for any number of classes. For two, "
                       "it is (TP x TN - FP x FN) / sqrt((TP + FP)(TP + FN)(TN + FP)(TN + FN)). It "
                       "is null if the labels, or the predictions, are all of one class.",
        .min = -1,
        .options = OPTIONS(TASK_OPTIONS),
        .compute = compute_summary,
        .which = MCC,
        .example = EXAMPLE(0.2581988897471611, "(2 x 3 - 2 x 1) / sqrt(4 x 3 x 5 x 4)."),
        COUNTED,
    },
};

const struct metric_set classification_counts_metrics = {
    &classification_family, "confusion", metrics, COUNT_OF(metrics), METRIC_POINTWISE};
