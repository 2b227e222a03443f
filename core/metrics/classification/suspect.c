#include "core/metrics/classification/suspect.h"

static bool has_fraction(const struct table *table, const struct seen_classes *classes,
                         unsigned sources)
{
    for (size_t code = 0; code < table->class_count; code++) {
        const struct table_class *class = &table->classes[code];
        if ((classes->sources[code] & sources) && class->is_number &&
            class->number != trunc(class->number)) {
            return true;
        }
    }
    return false;
}

static bool is_bracketed(struct text name)
{
    const char *pairs = "[]{}()", *open = name.size >= 2 ? strchr(pairs, name.data[0]) : NULL;
    return open && (open - pairs) % 2 == 0 && name.data[name.size - 1] == open[1];
}

/* Such as "cat|dog" in a table that also has "cat" and "dog". */
static bool joins_two_classes(const struct table *table, struct text name)
{
    const char *bar = memchr(name.data, '|', name.size);
    return bar && table_find_class(table, text_between(name.data, bar)) != CLASS_NONE &&
           table_find_class(table, text_between(bar + 1, name.data + name.size)) != CLASS_NONE;
}

/* Most classes must be in brackets, and one must be empty or have separators or quotes. So bins
 * such as "(0, 10]" and tags such as "[PAD]" are still classes. */
static bool refuse_lists(const struct table *table, const struct seen_classes *classes,
                         struct error *error)
{
    size_t bracketed = 0;
    const struct text *list = NULL, *joined = NULL;
    for (size_t code = 0; code < table->class_count; code++) {
        const struct text *name = &table->classes[code].name;
        if (classes->sources[code] && is_bracketed(*name)) {
            bracketed++;
            list = name->size == 2 || strpbrk(name->data, ", '\"") ? name : list;
        } else if (classes->sources[code] && joins_two_classes(table, *name)) {
            joined = name;
        }
    }
    const struct text *example = list && 2 * bracketed > classes->count ? list : joined;
    return !example || FAIL(error,
                            "the cell %.*s is a list, but this metric takes one class for each "
                            "row: use the multilabel metrics, such as multilabel.f1",
                            TEXT_ARGS(*example));
}

bool suspect_check_classes(const struct scope *scope, const struct column *prediction,
                           struct seen_classes *classes, struct error *error)
{
    const struct table *table = scope_table(scope);
    classes->predicts_fractions = has_fraction(table, classes, FROM_PREDICTION) &&
                                  !has_fraction(table, classes, FROM_LABEL | FROM_SCORE_COLUMN);
    if (classes->predicts_fractions) {
        context_warn(scope->context, WARNING_PREDICTION_IS_SCORE, FRACTIONS_FORMAT,
                     prediction->name, prediction->name);
    }
    return refuse_lists(table, classes, error);
}

static unsigned sources_of(const struct class_task *task, const char *name)
{
    uint32_t code = table_find_class(task->table, text_of(name));
    return code == CLASS_NONE ? 0 : task->classes->sources[code];
}

/* A mistyped positive_label looks like a table that has no positive row. */
static void check_positive_occurs(const struct scope *scope, const struct class_task *task)
{
    bool has_output = task->prediction || task->score || task->class_scores;
    if (!has_output || task->classes->count != 1 || task->classes->sources[task->positive]) {
        return;
    }
    struct text positive = task_class_name(task, task->positive);
    if (!text_is(positive, "1") || !(sources_of(task, "0") || sources_of(task, "-1"))) {
        context_warn(scope->context, WARNING_POSITIVE_LABEL_ABSENT,
                     "no row has the positive_label \"%.*s\": the only class is \"%.*s\"",
                     TEXT_ARGS(positive), TEXT_ARGS(task_class_name(task, task->negative)));
    }
}

/* With one class against the rest, any class that the labels lack would silently count as "no
 * alarm". */
static void check_same_names(const struct scope *scope, const struct class_task *task)
{
    if (!task->label || !task->prediction || task_is_binary(task)) {
        return;
    }
    unsigned zero = sources_of(task, "0"), minus_one = sources_of(task, "-1");
    if (zero && minus_one && !(zero & minus_one)) {
        context_warn(scope->context, WARNING_CLASSES_DIFFER,
                     "one of the label and prediction columns uses 0 and the other -1. Outlier "
                     "detectors write -1 for an outlier and 1 for a normal row, so 1 may mean "
                     "opposite things in the two: write the predictions with the labels' classes");
        return;
    }
    const uint8_t *sources = task->classes->sources;
    for (size_t code = 0;
         !(sources[task->positive] & FROM_PREDICTION) && code < task->table->class_count; code++) {
        if (sources[code] == FROM_PREDICTION) {
            context_warn(scope->context, WARNING_CLASSES_DIFFER,
                         "no prediction is the positive class \"%.*s\", and no label is the "
                         "predicted class \"%.*s\": write the predictions with the labels' classes",
                         TEXT_ARGS(task_class_name(task, task->positive)),
                         TEXT_ARGS(task->table->classes[code].name));
            return;
        }
    }
}

/* In scikit-learn's outlier detectors, 1 is the normal class. */
static void check_outlier_sign(const struct scope *scope, const struct class_task *task)
{
    const struct column *column = task->label ? task->label : task->prediction;
    if (!column || config_get(task->config, &option_positive_label)->given ||
        !sources_of(task, "-1")) {
        return;
    }
    size_t ones = 0;
    for (size_t row = 0; row < task->table->row_count; row++) {
        ones += codes_at(column->codes, row) == task->positive;
    }
    if (2 * ones > task->table->row_count) {
        context_warn(scope->context, WARNING_POSITIVE_LABEL_ASSUMED,
                     "the classes are -1 and 1, and 1 was taken as the anomaly although most rows "
                     "have it: if -1 marks an outlier, set positive_label to -1");
    }
}

/* The score of whichever class was predicted is never under 0.5, and no cutoff on it gives the
 * predictions. */
static void check_score_is_of_positive(const struct scope *scope, const struct class_task *task)
{
    const struct column *score = task->score,
                        *prediction = table_column(task->table, &role_prediction);
    if (!score || !prediction || score->least < 0.5 || score->greatest > 1) {
        return;
    }
    double least_positive = INFINITY, greatest_negative = -INFINITY;
    for (size_t row = 0; row < task->table->row_count; row++) {
        if (codes_at(prediction->codes, row) == task->positive) {
            least_positive = fmin(least_positive, score->numbers[row]);
        } else {
            greatest_negative = fmax(greatest_negative, score->numbers[row]);
        }
    }
    if (greatest_negative > least_positive) {
        context_warn(scope->context, WARNING_SCORE_OF_PREDICTED_CLASS,
                     "\"%s\" is never under 0.5, and is high also where \"%s\" is negative, so it "
                     "seems to be the score of the predicted class: give the positive class's "
                     "score, which is 1 minus this one in those rows",
                     score->name, prediction->name);
    }
}

/* The columns that hold the task's scores. Returns how many there are. */
static size_t score_columns(const struct class_task *task, const struct column **columns)
{
    *columns = task->score ? task->score : task->class_scores;
    return task->class_scores ? table_column_count(task->table, &role_class_scores)
                              : task->score != NULL;
}

/* A sigmoid turns every probability into one above 0.5, which flags every row. */
static void check_logits(const struct scope *scope, const struct class_task *task)
{
    const struct column *columns;
    size_t count = score_columns(task, &columns);
    bool suspect = count > 0 && config_flag(task->config, &option_from_logits) &&
                   task->table->row_count >= SUSPECT_LEAST_ROWS;
    for (size_t i = 0; suspect && i < count; i++) {
        suspect = columns[i].least >= 0 && columns[i].greatest <= 1;
    }
    if (suspect) {
        context_warn(scope->context, WARNING_LOGITS_ARE_PROBABILITIES,
                     "from_logits is set, but every score is between 0 and 1: if the scores are "
                     "probabilities, remove from_logits");
    }
}

void suspect_check_task(const struct scope *scope, const struct class_task *task)
{
    if (!scope_is_whole(scope)) {
        return;
    }
    check_logits(scope, task);
    if (task->positive == CLASS_NONE) {
        return;
    }
    check_positive_occurs(scope, task);
    check_score_is_of_positive(scope, task);
    if (task->against_rest) {
        check_same_names(scope, task);
        check_outlier_sign(scope, task);
    }
}

static bool shows_a_pattern(const struct scope *scope)
{
    return scope_is_whole(scope) && scope->selection.count >= SUSPECT_LEAST_ROWS;
}

void suspect_constant_scores(const struct scope *scope, const struct class_task *task)
{
    const struct column *columns;
    size_t count = score_columns(task, &columns);
    bool is_constant = count > 0 && shows_a_pattern(scope);
    for (size_t i = 0; is_constant && i < count; i++) {
        is_constant = columns[i].least == columns[i].greatest;
    }
    if (is_constant) {
        context_warn(
            scope->context, WARNING_CONSTANT_OUTPUT,
            "every row has the same score in \"%s\", so the model tells no row from another",
            columns->name);
    }
}

void suspect_constant_class(const struct scope *scope, const struct class_task *task, uint32_t code)
{
    if (shows_a_pattern(scope)) {
        context_warn(
            scope->context, WARNING_CONSTANT_OUTPUT,
            "every row is predicted to be \"%.*s\", so the model tells no row from another",
            TEXT_ARGS(task_class_name(task, code)));
    }
}
