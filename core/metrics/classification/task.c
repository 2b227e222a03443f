#include "core/metrics/classification/task.h"

#include "core/base/name_list.h"
#include "core/metrics/tabular/describe.h"

const struct option option_positive_label = {
    .name = "positive_label",
    .type = OPTION_LABEL,
    .help = "The positive class, whose score `score` is. It is 1 by default where the classes lie "
            "within {0, 1} or {-1, 1}.",
    .is_resolved = true,
};

const struct option option_decision_threshold = {
    .name = "decision_threshold",
    .type = OPTION_NUMBER,
    .help = "A row is positive when its `score` is at least this. It has no effect where the "
            "predicted class comes from `prediction` or from the largest `score_<class>`.",
    .fallback = "0.5",
};

const struct option option_from_logits = {
    .name = "from_logits",
    .type = OPTION_BOOLEAN,
    .help = "Turns scores into probabilities first: a sigmoid, or a softmax over the "
            "`score_<class>` columns. Rankings use the raw scores.",
    .fallback = "false",
};

/* The kinds of column that a metric may read, or that are on offer. */
struct output_columns {
    bool prediction, score, class_scores;
};

static struct output_columns choose_sources(unsigned reads, struct output_columns offered)
{
    bool class_scores = offered.class_scores && !offered.score;
    bool all = class_scores && (reads & READS_ALL_CLASSES);
    bool scores = (reads & READS_SCORES) || ((reads & READS_DECISIONS) && !offered.prediction);
    return (struct output_columns){
        .prediction = offered.prediction && (all || (reads & READS_DECISIONS)),
        .score = offered.score && scores,
        .class_scores = class_scores && (all || scores),
    };
}

bool task_plan(struct column_plan *plan, unsigned reads, struct error *error)
{
    struct output_columns offered = {plan->offers(plan, &role_prediction),
                                     plan->offers(plan, &role_score),
                                     plan->offers(plan, &role_class_scores)};
    struct output_columns chosen = choose_sources(reads, offered);
    if ((reads & READS_LABEL) && !plan->require(plan, &role_label, error)) {
        return false;
    }
    bool lacks_scores = !chosen.score && !chosen.class_scores;
    if (lacks_scores && (reads & READS_SCORES) && !plan->require(plan, &role_score, error)) {
        return FAIL_WITHIN(error, "a score or score_<class> columns are needed");
    }
    if (lacks_scores && (reads & READS_DECISIONS) &&
        !plan->require(plan, &role_prediction, error)) {
        return FAIL_WITHIN(error, "a prediction, a score or score_<class> columns are needed");
    }
    return (!chosen.prediction || plan->require(plan, &role_prediction, error)) &&
           (!chosen.score || plan->require(plan, &role_score, error)) &&
           (!chosen.class_scores || plan->require(plan, &role_class_scores, error));
}

struct class_columns {
    const struct column *label, *prediction, *class_scores;
};

struct seen_classes {
    size_t count;
    uint32_t first[2];
    bool *seen;
};

static void classes_add(struct seen_classes *classes, uint32_t code)
{
    if (!classes->seen[code]) {
        classes->seen[code] = true;
        if (classes->count < COUNT_OF(classes->first)) {
            classes->first[classes->count] = code;
        }
        classes->count++;
    }
}

static void classes_add_cells(struct seen_classes *classes, const struct table *table,
                              const struct column *column)
{
    for (size_t row = 0; column && row < table->row_count && classes->count < table->class_count;
         row++) {
        classes_add(classes, codes_at(column->codes, row));
    }
}

static bool has_fraction(const struct seen_classes *classes, const struct table *table)
{
    for (size_t code = 0; code < table->class_count; code++) {
        const struct table_class *class = &table->classes[code];
        if (classes->seen[code] && class->is_number && class->number != trunc(class->number)) {
            return true;
        }
    }
    return false;
}

/* Fractions that are predicted where no label is one are most likely probabilities. */
static void classes_add_predictions(struct seen_classes *classes, const struct scope *scope,
                                    const struct column *column)
{
    const struct table *table = scope_table(scope);
    bool had_fraction = has_fraction(classes, table);
    classes_add_cells(classes, table, column);
    if (column && !had_fraction && has_fraction(classes, table)) {
        context_warn(
            scope->context, WARNING_PREDICTION_IS_SCORE,
            "the column \"%s\" holds fractions, and each is taken as a class of its own; if "
            "they are scores, add {\"score\": \"%s\"} to \"columns\"",
            column->name, column->name);
    }
}

static bool build_classes(const struct scope *scope, const void *key, const void **shared,
                          struct error *error)
{
    const struct class_columns *columns = key;
    const struct table *table = scope_table(scope);
    struct seen_classes *classes = ARENA_NEW(scope->context->arena, struct seen_classes, 1);
    bool *seen = ARENA_NEW(scope->context->arena, bool, table->class_count);
    if (!classes || !seen) {
        return FAIL_MEMORY(error);
    }
    classes->seen = seen;
    size_t score_count = columns->class_scores ? table_column_count(table, &role_class_scores) : 0;
    for (size_t i = 0; i < score_count; i++) {
        classes_add(classes, columns->class_scores[i].suffix_class);
    }
    classes_add_cells(classes, table, columns->label);
    classes_add_predictions(classes, scope, columns->prediction);
    *shared = classes;
    return true;
}

static bool classes_within(const struct class_task *task, double other)
{
    for (size_t i = 0; i < task->class_count; i++) {
        const struct table_class *class = &task->table->classes[task->first_classes[i]];
        if (!class->is_number || (class->number != 1 && class->number != other)) {
            return false;
        }
    }
    return true;
}

/* The positive class as stated or implied; NULL if it is neither. */
static const char *positive_text(const struct class_task *task)
{
    const char *stated = config_get(task->config, &option_positive_label)->text;
    if (!stated && task_is_binary(task) && (classes_within(task, 0) || classes_within(task, -1))) {
        return "1";
    }
    return stated;
}

static void choose_positive(const struct scope *scope, const struct seen_classes *classes,
                            struct class_task *task)
{
    const struct table *table = task->table;
    const char *text = positive_text(task);
    uint32_t code = text ? table_find_class(table, text_of(text)) : CLASS_NONE;
    bool present = code != CLASS_NONE && classes->seen[code];
    if (!present && (!text || classes->count >= 2)) {
        return;
    }
    task->positive = present ? code : (uint32_t)table->class_count;
    task->negative = (uint32_t)table->class_count + 1;
    for (size_t i = 0; task_is_binary(task) && i < classes->count; i++) {
        if (classes->first[i] != task->positive) {
            task->negative = classes->first[i];
        }
    }
    if (!present && classes->count == 1 &&
        config_get(task->config, &option_positive_label)->given) {
        context_warn(scope->context, WARNING_POSITIVE_LABEL_ABSENT,
                     "no row has the positive_label \"%s\": the only class is \"%.*s\"", text,
                     TEXT_ARGS(table->classes[task->negative].name));
    }
}

bool task_get(const struct scope *scope, const struct config *config, unsigned reads,
              struct class_task *task, struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct column *prediction = table_column(table, &role_prediction);
    const struct column *score = table_column(table, &role_score);
    const struct column *class_scores = table_column(table, &role_class_scores);
    struct output_columns chosen = choose_sources(
        reads, (struct output_columns){prediction != NULL, score != NULL, class_scores != NULL});
    struct class_columns columns = {
        .label = reads & READS_LABEL ? table_column(table, &role_label) : NULL,
        .prediction = chosen.prediction ? prediction : NULL,
        .class_scores = chosen.class_scores ? class_scores : NULL,
    };
    const struct seen_classes *classes;
    if (!SCOPE_CACHED(scope, CACHE_DATASET, build_classes, columns, &classes, error)) {
        return false;
    }
    *task = (struct class_task){
        .table = table,
        .label = columns.label,
        .prediction = columns.prediction,
        .score = chosen.score ? score : NULL,
        .class_scores = columns.class_scores,
        .class_score_count =
            chosen.class_scores ? table_column_count(table, &role_class_scores) : 0,
        .class_count = classes->count,
        .first_classes = {classes->first[0], classes->first[1]},
        .positive = CLASS_NONE,
        .negative = CLASS_NONE,
        .against_rest = reads & READS_FLAGS,
        .config = config,
    };
    choose_positive(scope, classes, task);
    return true;
}

struct text task_class_name(const struct class_task *task, uint32_t code)
{
    if (code < task->table->class_count) {
        return task->table->classes[code].name;
    }
    if (code == task->positive) {
        return text_of(positive_text(task));
    }
    return text_is(task_class_name(task, task->positive), "1") ? TEXT("0") : TEXT("(negative)");
}

/* Such as `3 classes ("a", "b" and 1 more)`. */
#define CLASSES_FORMAT "%zu class%s (%s)"
#define CLASSES_ARGS(task, names)                                                                  \
    (task)->class_count, (task)->class_count == 1 ? "" : "es", list_classes(task, names)

static const char *list_classes(const struct class_task *task, struct name_list *names)
{
    for (size_t i = 0; i < task->class_count && i < COUNT_OF(task->first_classes); i++) {
        name_list_add(names, task_class_name(task, task->first_classes[i]));
    }
    names->count = task->class_count;
    return name_list_finish(names);
}

bool task_require_positive(const struct class_task *task, struct error *error)
{
    if (task->positive != CLASS_NONE) {
        return true;
    }
    struct name_list names = {0};
    const char *stated = positive_text(task);
    if (stated) {
        return FAIL(error, "positive_label \"%.100s\" is not among the " CLASSES_FORMAT, stated,
                    CLASSES_ARGS(task, &names));
    }
    return FAIL(error,
                "the table has " CLASSES_FORMAT "%s: set positive_label in the metric's config",
                CLASSES_ARGS(task, &names), task_is_binary(task) ? "" : ", so is not binary");
}

bool task_require_binary(const struct class_task *task, const char *who, struct error *error)
{
    if (!task_is_binary(task)) {
        struct name_list names = {0};
        return FAIL(error,
                    "%s needs a binary table (the positive_label and one other class), but this "
                    "one has " CLASSES_FORMAT,
                    who, CLASSES_ARGS(task, &names));
    }
    return task_require_positive(task, error);
}

bool task_report_positive(const struct class_task *task, struct metric_output *output,
                          struct error *error)
{
    return task->positive == CLASS_NONE ||
           ADD_TO_PROTOCOL(output, "positive_label",
                           json_of_text(task_class_name(task, task->positive)), error);
}
