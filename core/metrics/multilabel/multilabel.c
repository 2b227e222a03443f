/* Metrics for rows that each have a set of labels. */
#include "core/metrics/classification/average.h"
#include "core/metrics/multilabel/label_sets.h"
#include "core/metrics/tabular/describe.h"

enum label_average {
    LABELS_MACRO,
    LABELS_MICRO
};

static const struct option option_label_average = {
    .name = "average",
    .type = OPTION_CHOICE,
    .help = "`macro` is the plain mean of the labels' values, in which a null counts as 0. `micro` "
            "adds up the counts of all labels first, so common labels weigh more.",
    .fallback = "\"macro\"",
    .choices = STRINGS("macro", "micro"),
};

static bool plan_sets(const struct metric *metric, const struct config *config,
                      struct column_plan *plan, struct error *error)
{
    (void)metric;
    (void)config;
    return plan_require_all(plan, ROLES(&role_true_labels, &role_predicted_labels), error) &&
           plan_weighted_rows(plan, error);
}

/* Predicting every label gives a recall of 1. Predicting none gives a low Hamming loss. */
static void warn_if_constant(const struct scope *scope, const struct confusion_counts *confusion)
{
    bool is_constant = scope_is_whole(scope) && scope->selection.count >= SUSPECT_LEAST_ROWS,
         is_wrong = false;
    for (size_t i = 0; is_constant && i < confusion->class_count; i++) {
        const struct class_counts *counts = &confusion->classes[i];
        is_constant = counts_predicted(counts) == 0 ||
                      counts_predicted(counts) >= confusion->total * (1 - 1e-12);
        is_wrong |= counts->misses + counts->false_alarms > 0;
    }
    if (is_constant && is_wrong) {
        context_warn(
            scope->context, WARNING_CONSTANT_OUTPUT,
            "every row has the same predicted labels, so the model tells no row from another");
    }
}

static bool compute_rate(const struct metric *metric, const struct scope *scope,
                         const struct config *config, struct metric_output *output,
                         struct error *error)
{
    enum class_rate rate = (enum class_rate)metric->which;
    const struct confusion_counts *confusion;
    if (!label_sets_count(scope, &confusion, error)) {
        return false;
    }
    struct class_score *classes =
        ARENA_NEW(scope->context->arena, struct class_score, confusion->class_count);
    if (!classes) {
        return FAIL_MEMORY(error);
    }
    struct class_counts pooled = {0};
    for (size_t i = 0; i < confusion->class_count; i++) {
        const struct class_counts *counts = &confusion->classes[i];
        classes[i] = (struct class_score){scope_table(scope)->classes[counts->code].name,
                                          class_rate_of(scope, rate, counts)};
        pooled.hits += counts->hits;
        pooled.misses += counts->misses;
        pooled.false_alarms += counts->false_alarms;
    }
    output->classes = classes;
    output->class_count = confusion->class_count;
    if (config_choice(config, &option_label_average) == LABELS_MACRO &&
        confusion->class_count > 0) {
        output->score = average_classes(scope, metric, output, confusion, AVERAGE_MACRO);
        output->score.support = fmin(output->score.support, confusion->total);
        warn_of_removed_names(scope, table_column(scope_table(scope), &role_true_labels));
    } else {
        /* The labels of one row are not independent, so confidence bounds count rows. */
        output->score = class_rate_of(scope, rate, &pooled);
        output->score.is_share = false;
        output->score.support = fmin(output->score.samples, confusion->total);
    }
    if (rate == RATE_RECALL) {
        warn_if_constant(scope, confusion);
    }
    return true;
}

static void fill_is_exact(const struct row_function *function, const struct row_block *block,
                          double *values)
{
    struct row_function mistakes = label_sets_mistakes(function->inputs, CLASS_NONE);
    mistakes.fill(&mistakes, block, values);
    for (size_t i = 0; i < block->count; i++) {
        values[i] = values[i] == 0;
    }
}

static bool compute_subset_accuracy(const struct metric *metric, const struct scope *scope,
                                    const struct config *config, struct metric_output *output,
                                    struct error *error)
{
    (void)metric;
    (void)config;
    const struct set_matches *matches;
    return label_sets_match(scope, &matches, error) &&
           row_function_share(scope,
                              (struct row_function){.fill = fill_is_exact, .inputs = matches},
                              &output->score, error);
}

static bool compute_hamming_loss(const struct metric *metric, const struct scope *scope,
                                 const struct config *config, struct metric_output *output,
                                 struct error *error)
{
    (void)metric;
    (void)config;
    const struct set_matches *matches;
    const struct confusion_counts *confusion;
    if (!label_sets_match(scope, &matches, error) || !label_sets_count(scope, &confusion, error)) {
        return false;
    }
    double mistakes = 0,
           labels = (double)(matches->true_label_count + matches->unknown_label_count);
    for (size_t i = 0; i < confusion->class_count; i++) {
        mistakes += confusion->classes[i].misses + confusion->classes[i].false_alarms;
    }
    output->score = score_ratio(mistakes, labels * confusion->total,
                                labels > 0 ? reason_no_rows : "no row has or predicts a label");
    output->score.samples = confusion->total;
    warn_if_constant(scope, confusion);
    if (matches->unknown_label_count > 1 + matches->true_label_count / 4) {
        context_warn(scope->context, WARNING_UNKNOWN_LABELS_PREDICTED,
                     "the truth has %zu labels, and the predictions add %zu more, which lowers the "
                     "Hamming loss",
                     matches->true_label_count, matches->unknown_label_count);
    }
    return ADD_TO_PROTOCOL(output, "labels", json_of_count(labels), error);
}

static bool find_mistakes(const struct scope *scope, const struct config *config, double *losses,
                          struct error *error)
{
    (void)config;
    const struct set_matches *matches;
    return label_sets_match(scope, &matches, error) &&
           row_function_losses(scope, label_sets_mistakes(matches, explained_class_code(scope)),
                               losses, error);
}

static bool describe(const struct scope *scope, const struct config *config, size_t unit,
                     json_t **facts, struct error *error)
{
    (void)config;
    return describe_row(scope, ROLES(&role_true_labels, &role_predicted_labels), unit, facts,
                        error);
}

static const struct explainer mistakes = {"labels missed or wrongly predicted", find_mistakes,
                                          describe};

static const struct family family = {
    .name = "multilabel",
    .display_name = "Multi-label classification",
    .keywords = STRINGS("multi-label", "tags", "tagging"),
    .data = DATA_TABLE,
    .reference = "scikit-learn, sklearn.metrics on the output of MultiLabelBinarizer",
    .schema = "table_v1",
    .task_type = "multilabel_classification",
    .required_columns = STRINGS("label", "prediction"),
    .roles = ROLES(&role_true_labels, &role_predicted_labels, &role_weight),
};

#define EXAMPLE(result, working)                                                                   \
    {                                                                                              \
        .dataset =                                                                                 \
            "{\"table\": {\"text\": "                                                              \
            "\"label,prediction\\nrust|dent,rust\\nrust,rust\\ndent,rust|dent\\nrust,rust\\n\"}}", \
        .value = (result), .explanation = (working)                                                \
    }

#define COMPARED .max = 1, .plan = plan_sets, .explainer = &mistakes

#define RATE(rate)                                                                                 \
    COMPARED, .options = OPTIONS(&option_label_average), .has_classes = true,                      \
              .compute = compute_rate, .which = (rate),                                            \
              .protocol = "{\"undefined_class\": \"counts as 0 in an average\"}"

#define EACH_LABEL " Each label that some row has or predicts is a class."

static const struct metric metrics[] = {
    {
        .name = "precision",
        .display_name = "Multi-label precision",
        .description = "The share of predicted labels that are right.",
        .methodology = "TP / (TP + FP), as sklearn.metrics.precision_score." EACH_LABEL,
        .example = EXAMPLE(
            0.875,
            "3 of 4 predictions of rust are right, and 1 of 1 of dent: the mean of 3/4 and 1."),
        RATE(RATE_PRECISION),
    },
    {
        .name = "recall",
        .display_name = "Multi-label recall",
        .description = "The share of true labels that are predicted.",
        .methodology = "TP / (TP + FN), as sklearn.metrics.recall_score." EACH_LABEL,
        .example = EXAMPLE(
            0.75, "Rust is found in 3 of 3 rows, and dent in 1 of 2: the mean of 1 and 1/2."),
        RATE(RATE_RECALL),
    },
    {
        .name = "f1",
        .display_name = "Multi-label F1",
        .description = "The harmonic mean of precision and recall.",
        .methodology = "2TP / (2TP + FP + FN), as sklearn.metrics.f1_score." EACH_LABEL,
        .keywords = STRINGS("macro-F1", "micro-F1", "F-score"),
        .example = EXAMPLE(16.0 / 21, "The mean of 6/7 for rust and 2/3 for dent."),
        RATE(RATE_F1),
    },
    {
        .name = "subset_accuracy",
        .display_name = "Subset accuracy",
        .description = "The share of rows whose predicted labels are exactly their true labels.",
        .methodology = "As sklearn.metrics.accuracy_score. The order of the labels does not "
                       "matter, and two empty sets match.",
        .keywords = STRINGS("exact match ratio"),
        .example = EXAMPLE(0.5, "2 of the 4 rows are exactly right."),
        .compute = compute_subset_accuracy,
        COMPARED,
    },
    {
        .name = "hamming_loss",
        .display_name = "Hamming loss",
        .description = "The share of wrong answers, when each row is asked about each label.",
        .methodology = "Missed and wrongly predicted labels, over the number of rows times the "
                       "number of labels, as sklearn.metrics.hamming_loss. The labels are all "
                       "those in the table's truth or predictions, also for a slice.",
        .direction = LOWER_IS_BETTER,
        .example = EXAMPLE(0.25, "2 mistakes in 4 rows of 2 labels: 2 / 8."),
        .compute = compute_hamming_loss,
        COMPARED,
    },
};

const struct metric_set multilabel_metrics = {&family, "label_sets", metrics, COUNT_OF(metrics),
                                              METRIC_POINTWISE};
