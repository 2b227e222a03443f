#include "core/metrics/classification/problem.h"

#include "core/base/name_list.h"
#include "core/metrics/tabular/notes.h"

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
struct sources {
    bool prediction, score, class_scores;
};

static struct sources choose_sources(unsigned reads, struct sources offered)
{
    bool class_scores = offered.class_scores && !offered.score;
    bool all = class_scores && (reads & READS_ALL_CLASSES);
    bool scores = (reads & READS_SCORES) || ((reads & READS_DECISIONS) && !offered.prediction);
    return (struct sources){
        .prediction = offered.prediction && (all || (reads & READS_DECISIONS)),
        .score = offered.score && scores,
        .class_scores = class_scores && (all || scores),
    };
}

bool problem_plan(struct column_plan *plan, unsigned reads, struct error *error)
{
    struct sources offered = {plan->offers(plan, &role_prediction), plan->offers(plan, &role_score),
                              plan->offers(plan, &role_class_scores)};
    struct sources chosen = choose_sources(reads, offered);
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

struct census {
    size_t count;
    uint32_t first[2];
    bool *seen;
};

static void census_add(struct census *census, uint32_t code)
{
    if (!census->seen[code]) {
        census->seen[code] = true;
        if (census->count < COUNT_OF(census->first)) {
            census->first[census->count] = code;
        }
        census->count++;
    }
}

static void census_add_cells(struct census *census, const struct table *table,
                             const struct column *column)
{
    for (size_t row = 0; column && row < table->row_count && census->count < table->class_count;
         row++) {
        census_add(census, codes_at(column->codes, row));
    }
}

static bool has_fraction(const struct census *census, const struct table *table)
{
    for (size_t code = 0; code < table->class_count; code++) {
        const struct table_class *class = &table->classes[code];
        if (census->seen[code] && class->is_number && class->number != trunc(class->number)) {
            return true;
        }
    }
    return false;
}

/* Fractions that are predicted where no label is one are most likely probabilities. */
static void census_add_predictions(struct census *census, const struct scope *scope,
                                   const struct column *column)
{
    const struct table *table = scope_table(scope);
    bool had_fraction = has_fraction(census, table);
    census_add_cells(census, table, column);
    if (column && !had_fraction && has_fraction(census, table)) {
        context_warn(
            scope->context, WARNING_PREDICTION_IS_SCORE,
            "the column \"%s\" holds fractions, and each is taken as a class of its own; if "
            "they are scores, add {\"score\": \"%s\"} to \"columns\"",
            column->name, column->name);
    }
}

static bool build_census(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    const struct class_columns *columns = key;
    const struct table *table = scope_table(scope);
    struct census *census = ARENA_NEW(scope->context->arena, struct census, 1);
    bool *seen = ARENA_NEW(scope->context->arena, bool, table->class_count);
    if (!census || !seen) {
        return FAIL_MEMORY(error);
    }
    census->seen = seen;
    size_t score_count = columns->class_scores ? table_column_count(table, &role_class_scores) : 0;
    for (size_t i = 0; i < score_count; i++) {
        census_add(census, columns->class_scores[i].suffix_class);
    }
    census_add_cells(census, table, columns->label);
    census_add_predictions(census, scope, columns->prediction);
    *shared = census;
    return true;
}

static bool classes_within(const struct problem *problem, double other)
{
    for (size_t i = 0; i < problem->class_count; i++) {
        const struct table_class *class = &problem->table->classes[problem->first_classes[i]];
        if (!class->is_number || (class->number != 1 && class->number != other)) {
            return false;
        }
    }
    return true;
}

/* The positive class as stated or implied; NULL if it is neither. */
static const char *positive_text(const struct problem *problem)
{
    const char *stated = config_get(problem->config, &option_positive_label)->text;
    if (!stated && problem_is_binary(problem) &&
        (classes_within(problem, 0) || classes_within(problem, -1))) {
        return "1";
    }
    return stated;
}

static void choose_positive(const struct scope *scope, const struct census *census,
                            struct problem *problem)
{
    const struct table *table = problem->table;
    const char *text = positive_text(problem);
    uint32_t code = text ? table_find_class(table, text_of(text)) : CLASS_NONE;
    bool present = code != CLASS_NONE && census->seen[code];
    if (!present && (!text || census->count >= 2)) {
        return;
    }
    problem->positive = present ? code : (uint32_t)table->class_count;
    problem->negative = (uint32_t)table->class_count + 1;
    for (size_t i = 0; problem_is_binary(problem) && i < census->count; i++) {
        if (census->first[i] != problem->positive) {
            problem->negative = census->first[i];
        }
    }
    if (!present && census->count == 1 &&
        config_get(problem->config, &option_positive_label)->given) {
        context_warn(scope->context, WARNING_POSITIVE_LABEL_ABSENT,
                     "no row has the positive_label \"%s\": the only class is \"%.*s\"", text,
                     TEXT_ARGS(table->classes[problem->negative].name));
    }
}

bool problem_get(const struct scope *scope, const struct config *config, unsigned reads,
                 struct problem *problem, struct error *error)
{
    const struct table *table = scope_table(scope);
    const struct column *prediction = table_column(table, &role_prediction);
    const struct column *score = table_column(table, &role_score);
    const struct column *class_scores = table_column(table, &role_class_scores);
    struct sources chosen = choose_sources(
        reads, (struct sources){prediction != NULL, score != NULL, class_scores != NULL});
    struct class_columns columns = {
        .label = reads & READS_LABEL ? table_column(table, &role_label) : NULL,
        .prediction = chosen.prediction ? prediction : NULL,
        .class_scores = chosen.class_scores ? class_scores : NULL,
    };
    const struct census *census;
    if (!SCOPE_CACHED(scope, CACHE_DATASET, build_census, columns, &census, error)) {
        return false;
    }
    *problem = (struct problem){
        .table = table,
        .label = columns.label,
        .prediction = columns.prediction,
        .score = chosen.score ? score : NULL,
        .class_scores = columns.class_scores,
        .class_score_count =
            chosen.class_scores ? table_column_count(table, &role_class_scores) : 0,
        .class_count = census->count,
        .first_classes = {census->first[0], census->first[1]},
        .positive = CLASS_NONE,
        .negative = CLASS_NONE,
        .against_rest = reads & READS_FLAGS,
        .config = config,
    };
    choose_positive(scope, census, problem);
    return true;
}

struct text problem_class_name(const struct problem *problem, uint32_t code)
{
    if (code < problem->table->class_count) {
        return problem->table->classes[code].name;
    }
    if (code == problem->positive) {
        return text_of(positive_text(problem));
    }
    return text_is(problem_class_name(problem, problem->positive), "1") ? TEXT("0")
                                                                        : TEXT("(negative)");
}

/* Such as `3 classes ("a", "b" and 1 more)`. */
#define CLASSES_FORMAT "%zu class%s (%s)"
#define CLASSES_ARGS(problem, names)                                                               \
    (problem)->class_count, (problem)->class_count == 1 ? "" : "es", list_classes(problem, names)

static const char *list_classes(const struct problem *problem, struct name_list *names)
{
    for (size_t i = 0; i < problem->class_count && i < COUNT_OF(problem->first_classes); i++) {
        name_list_add(names, problem_class_name(problem, problem->first_classes[i]));
    }
    names->count = problem->class_count;
    return name_list_finish(names);
}

bool problem_require_positive(const struct problem *problem, struct error *error)
{
    if (problem->positive != CLASS_NONE) {
        return true;
    }
    struct name_list names = {0};
    const char *stated = positive_text(problem);
    if (stated) {
        return FAIL(error, "positive_label \"%.100s\" is not among the " CLASSES_FORMAT, stated,
                    CLASSES_ARGS(problem, &names));
    }
    return FAIL(
        error, "the table has " CLASSES_FORMAT "%s: set positive_label in the metric's config",
        CLASSES_ARGS(problem, &names), problem_is_binary(problem) ? "" : ", so is not binary");
}

bool problem_require_binary(const struct problem *problem, const char *who, struct error *error)
{
    if (!problem_is_binary(problem)) {
        struct name_list names = {0};
        return FAIL(error,
                    "%s needs a binary table (the positive_label and one other class), but this "
                    "one has " CLASSES_FORMAT,
                    who, CLASSES_ARGS(problem, &names));
    }
    return problem_require_positive(problem, error);
}

bool problem_note_positive(const struct problem *problem, struct metric_output *output,
                           struct error *error)
{
    return problem->positive == CLASS_NONE ||
           NOTE_SETTING(output, "positive_label",
                        json_of_text(problem_class_name(problem, problem->positive)), error);
}
