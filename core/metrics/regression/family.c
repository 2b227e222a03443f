#include "core/metrics/regression/family.h"

#include "core/metrics/regression/history.h"
#include "core/metrics/tabular/roles.h"

const struct role role_mean = {.name = "mean", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS};
const struct role role_std = {
    .name = "std", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS, .non_negative = true};
const struct role role_quantiles = {.name = "quantile_",
                                    .type = COLUMN_NUMBER,
                                    .side = ROLE_PREDICTIONS,
                                    .binding = BIND_BY_PREFIX,
                                    .may_be_bare = true};
const struct role role_members = {
    .name = "member_", .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS, .binding = BIND_BY_PREFIX};

const struct family regression_family = {
    .name = "regression",
    .display_name = "Regression and forecasts",
    .keywords = STRINGS("forecasting", "time series"),
    .data = DATA_TABLE,
    .reference =
        "scikit-learn, sklearn.metrics; utilsforecast for scaled errors; properscoring for CRPS",
    .schema = "table_v1",
    .task_type = "regression",
    .required_columns = STRINGS("label", "prediction, mean or quantile_0.5"),
    .roles = ROLES(&role_actual, &role_forecast, &role_mean, &role_std, &role_quantiles,
                   &role_members, &role_series, &role_history_label, &role_history_series,
                   &role_history_timestamp, &role_weight),
};
