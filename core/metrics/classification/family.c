#include "core/metrics/classification/family.h"

#include "core/base/number.h"
#include "core/metrics/tabular/describe.h"

#define RARE_SHARE 0.1

const struct family classification_family = {
    .name = "classification",
    .display_name = "Classification",
    .data = DATA_TABLE,
    .reference = "scikit-learn, sklearn.metrics",
    .schema = "table_v1",
    .task_type = "classification",
    .required_columns = STRINGS("label", "prediction, score or score_<class>"),
    .roles = ROLES(TASK_ROLES, &role_weight),
};

bool classification_plan(struct column_plan *plan, const struct config *config, unsigned reads,
                         struct error *error)
{
    return task_plan(plan, config, reads | READS_LABEL, error) && plan_weighted_rows(plan, error);
}

void classification_warn_if_rare(const struct scope *scope, const struct metric *metric,
                                 const struct metric_output *output, struct text rare_class,
                                 double share, const char *better)
{
    if (output->protocol && share > 0 && share <= RARE_SHARE) {
        context_warn(
            scope->context, WARNING_RARE_POSITIVES,
            "only %s%% of the rows are of the class \"%.*s\", so %s can look good while the "
            "model is of little use on them: judge by %s",
            number_brief(100 * share).text, TEXT_ARGS(rare_class), metric->name, better);
    }
}

static bool describe_class_scores(const struct table *table, size_t row, json_t **facts,
                                  struct error *error)
{
    const struct column *columns = table_column(table, &role_class_scores);
    uint32_t label = codes_at(table_column(table, &role_label)->codes, row);
    const struct column *top = columns, *own = NULL;
    for (size_t i = 0, count = table_column_count(table, &role_class_scores); i < count; i++) {
        top = columns[i].numbers[row] > top->numbers[row] ? &columns[i] : top;
        own = columns[i].suffix_class == label ? &columns[i] : own;
    }
    return describe_add(facts, "top_class", json_of_text(table->classes[top->suffix_class].name),
                        error) &&
           describe_add(facts, "top_score", json_of_number(top->numbers[row]), error) &&
           (!own || describe_add(facts, "label_score", json_of_number(own->numbers[row]), error));
}

bool classification_describe(const struct scope *scope, const struct config *config, size_t unit,
                             json_t **facts, struct error *error)
{
    (void)config;
    const struct table *table = scope_table(scope);
    return describe_row(scope, ROLES(&role_label, &role_prediction, &role_score), unit, facts,
                        error) &&
           (!table_column(table, &role_class_scores) ||
            describe_class_scores(table, unit, facts, error));
}
