#include "core/metrics/classification/task.h"

#include "core/base/name_list.h"
#include "core/metrics/classification/suspect.h"
#include "core/metrics/tabular/describe.h"

const struct option option_positive_label = {
    .name = "positive_label",
    .type = OPTION_LABEL,
    .help = "The positive class of a binary task. A `score` column must be the score of this "
            "class. The default is 1 if the classes are 0 and 1, or -1 and 1.",
    .is_resolved = true,
};

const struct option option_decision_threshold = {
    .name = "decision_threshold",
    .type = OPTION_NUMBER,
    .help = "A row is predicted positive when the positive class's score is at least this. If you "
            "state it, the scores decide and any `prediction` column is ignored. It is an error to "
            "state it for a table without scores.",
    .fallback = "0.5",
};

const struct option option_from_logits = {
    .name = "from_logits",
    .type = OPTION_BOOLEAN,
    .help = "Says that the scores are logits. A sigmoid turns a `score` into a probability, and a "
            "softmax does so for `score_<class>` columns. Metrics that only rank the scores are "
            "not affected.",
    .fallback = "false",
};

/* The kinds of column that a metric may read, or that are on offer. */
struct output_columns {
    bool prediction, score, class_scores;
};

static bool states_threshold(const struct config *config)
{
    return config_get(config, &option_decision_threshold)->given;
}

static struct output_columns choose_sources(const struct config *config, unsigned reads,
                                            struct output_columns offered)
{
    bool prediction = offered.prediction && !states_threshold(config);
    bool class_scores = offered.class_scores && !offered.score;
    bool all = class_scores && (reads & READS_ALL_CLASSES);
    bool scores = (reads & READS_SCORES) || ((reads & READS_DECISIONS) && !prediction);
    return (struct output_columns){
        .prediction = prediction && (all || (reads & READS_DECISIONS)),
        .score = offered.score && scores,
        .class_scores = class_scores && (all || scores),
    };
}

bool task_plan(struct column_plan *plan, const struct config *config, unsigned reads,
               struct error *error)
{
    struct output_columns offered = {plan->offers(plan, &role_prediction),
                                     plan->offers(plan, &role_score),
                                     plan->offers(plan, &role_class_scores)};
    struct output_columns chosen = choose_sources(config, reads, offered);
    if ((reads & READS_LABEL) && !plan->require(plan, &role_label, error)) {
        return false;
    }
    bool lacks_scores = !chosen.score && !chosen.class_scores;
    if (lacks_scores && (reads & READS_SCORES) && !plan->require(plan, &role_score, error)) {
        return FAIL_WITHIN(error, "a score or score_<class> columns are needed");
    }
    if (lacks_scores && states_threshold(config) && !plan->require(plan, &role_score, error)) {
        return FAIL_WITHIN(error, "decision_threshold needs a score to apply to");
    }
    if (!offered.score && !offered.class_scores && config_flag(config, &option_from_logits) &&
        !plan->require(plan, &role_score, error)) {
        return FAIL_WITHIN(error, "from_logits needs a score to apply to");
    }
    if (lacks_scores && (reads & READS_DECISIONS) &&
        !plan->require(plan, &role_prediction, error)) {
        return FAIL_WITHIN(error, "a prediction, a score or score_<class> columns are needed");
    }
    /* A prediction column shows which class the score is of, even to a metric that ranks scores. */
    bool reads_prediction = chosen.prediction || (chosen.score && offered.prediction);
    return (!reads_prediction || plan->require(plan, &role_prediction, error)) &&
           (!chosen.score || plan->require(plan, &role_score, error)) &&
           (!chosen.class_scores || plan->require(plan, &role_class_scores, error));
}

struct class_columns {
    const struct column *label, *prediction, *class_scores;
};

static void add_class(struct seen_classes *classes, uint32_t code, enum class_source source)
{
    if (!classes->sources[code]) {
        if (classes->count < COUNT_OF(classes->first)) {
            classes->first[classes->count] = code;
        }
        classes->count++;
    }
    classes->sources[code] |= (uint8_t)source;
}

static void add_cells(struct seen_classes *classes, const struct table *table,
                      const struct column *column, enum class_source source)
{
    size_t found = 0;
    for (size_t row = 0; column && row < table->row_count && found < table->class_count; row++) {
        uint32_t code = codes_at(column->codes, row);
        if (!(classes->sources[code] & source)) {
            add_class(classes, code, source);
            found++;
        }
    }
}

static bool build_classes(const struct scope *scope, const void *key, const void **shared,
                          struct error *error)
{
    const struct class_columns *columns = key;
    const struct table *table = scope_table(scope);
    struct seen_classes *classes = ARENA_NEW(scope->context->arena, struct seen_classes, 1);
    uint8_t *sources = ARENA_NEW(scope->context->arena, uint8_t, table->class_count + 2);
    if (!classes || !sources) {
        return FAIL_MEMORY(error);
    }
    classes->sources = sources;
    size_t score_count = columns->class_scores ? table_column_count(table, &role_class_scores) : 0;
    for (size_t i = 0; i < score_count; i++) {
        add_class(classes, columns->class_scores[i].suffix_class, FROM_SCORE_COLUMN);
    }
    add_cells(classes, table, columns->label, FROM_LABEL);
    add_cells(classes, table, columns->prediction, FROM_PREDICTION);
    *shared = classes;
    return suspect_check_classes(scope, columns->prediction, classes, error);
}

static bool classes_within(const struct class_task *task, double other)
{
    for (size_t i = 0; i < task->classes->count; i++) {
        const struct table_class *class = &task->table->classes[task->classes->first[i]];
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

static void choose_positive(struct class_task *task)
{
    const struct table *table = task->table;
    const struct seen_classes *classes = task->classes;
    const char *text = positive_text(task);
    uint32_t code = text ? table_find_class(table, text_of(text)) : CLASS_NONE;
    bool present = code != CLASS_NONE && classes->sources[code];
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
}

static bool check_stated_positive(const struct class_task *task, struct error *error)
{
    if (!config_get(task->config, &option_positive_label)->given) {
        return true;
    }
    if (task->against_rest) {
        return task_require_positive(task, error);
    }
    if (task_require_binary(task, "positive_label", error)) {
        return true;
    }
    if (!task_is_binary(task) && !task->classes->predicts_fractions) {
        error_prefix(error, "to limit one class of several, remove positive_label and give the "
                            "threshold a \"class\"");
    }
    return false;
}

bool task_get(const struct scope *scope, const struct config *config, unsigned reads,
              struct class_task *task, struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct column *prediction = table_column(table, &role_prediction);
    const struct column *score = table_column(table, &role_score);
    const struct column *class_scores = table_column(table, &role_class_scores);
    struct output_columns chosen = choose_sources(
        config, reads,
        (struct output_columns){prediction != NULL, score != NULL, class_scores != NULL});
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
        .classes = classes,
        .positive = CLASS_NONE,
        .negative = CLASS_NONE,
        .against_rest = reads & READS_FLAGS,
        .config = config,
    };
    choose_positive(task);
    suspect_check_task(scope, task);
    return check_stated_positive(task, error);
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
    (task)->classes->count, (task)->classes->count == 1 ? "" : "es", list_classes(task, names)

static const char *list_classes(const struct class_task *task, struct name_list *names)
{
    for (size_t i = 0; i < task->classes->count && i < COUNT_OF(task->classes->first); i++) {
        name_list_add(names, task_class_name(task, task->classes->first[i]));
    }
    names->count = task->classes->count;
    return name_list_finish(names);
}

static bool refuse_fractions(const struct class_task *task, struct error *error)
{
    return FAIL(error, FRACTIONS_FORMAT, task->prediction->name, task->prediction->name);
}

bool task_require_positive(const struct class_task *task, struct error *error)
{
    if (task->positive != CLASS_NONE) {
        return true;
    }
    if (task->classes->predicts_fractions) {
        return refuse_fractions(task, error);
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
    if (!task_is_binary(task) && task->classes->predicts_fractions) {
        return refuse_fractions(task, error);
    }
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
