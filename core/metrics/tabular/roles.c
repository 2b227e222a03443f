#include "core/metrics/tabular/roles.h"

const struct role role_weight = {.name = "weight",
                                 .type = COLUMN_NUMBER,
                                 .side = ROLE_TRUTH_FIRST,
                                 .binding = BIND_IF_MAPPED,
                                 .non_negative = true,
                                 .weighs_rows = true};
const struct role role_timestamp = {
    .name = "timestamp", .type = COLUMN_TIME, .side = ROLE_TRUTH_FIRST};

const struct role role_series = {.name = "series", .type = COLUMN_GROUP, .side = ROLE_TRUTH_FIRST};

const struct role role_label = {.name = "label", .type = COLUMN_CLASS, .side = ROLE_TRUTH};
const struct role role_prediction = {
    .name = "prediction", .type = COLUMN_CLASS, .side = ROLE_PREDICTIONS};
const struct role role_score = {.name = "score", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS};
const struct role role_class_scores = {.name = "score_",
                                       .type = COLUMN_NUMBER,
                                       .side = ROLE_PREDICTIONS,
                                       .binding = BIND_CLASS_PREFIX};

const struct role role_actual = {.name = "label", .type = COLUMN_NUMBER, .side = ROLE_TRUTH};
const struct role role_forecast = {
    .name = "prediction", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS};

bool plan_require_all(struct column_plan *plan, const struct role *const *roles,
                      struct error *error)
{
    for (; *roles; roles++) {
        if (!plan->require(plan, *roles, error)) {
            return false;
        }
    }
    return true;
}

bool plan_require_offered(struct column_plan *plan, const struct role *const *roles,
                          struct error *error)
{
    for (; *roles; roles++) {
        if (plan->offers(plan, *roles) && !plan->require(plan, *roles, error)) {
            return false;
        }
    }
    return true;
}

bool plan_weighted_rows(struct column_plan *plan, struct error *error)
{
    plan->allows_no_rows = false;
    return plan_require_offered(plan, ROLES(&role_weight), error);
}
