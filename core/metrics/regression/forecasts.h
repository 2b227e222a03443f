/* The forms that a numeric forecast takes: a point, quantiles, a normal distribution, members. */
#pragma once

#include "core/metrics/regression/errors.h"
#include "core/metrics/regression/family.h"
#include "core/metrics/tabular/roles.h"
#include "core/metrics/tabular/row_function.h"

/* Requires `prediction`, else `mean`, else the quantile_ columns. */
bool forecasts_plan_point(struct column_plan *plan, struct error *error);

/* `prediction`, else `mean`, else `quantile_0.5`. */
bool forecasts_get_point(const struct scope *scope, const struct column **point,
                         struct error *error);

/* The labels and the point forecasts. Names the forecast's column in the protocol. */
bool forecasts_get_inputs(const struct scope *scope, struct metric_output *output,
                          const struct point_forecast **inputs, struct error *error);

struct quantile {
    double level;
    const struct column *column;
};

struct quantiles {
    const struct quantile *list; /* by rising level */
    size_t count;
    const char *basis; /* such as "the quantiles 0.1, 0.9" */
};

/* Fails if a level is outside [0, 1]. */
bool forecasts_get_quantiles(const struct scope *scope, const struct quantiles **quantiles,
                             struct error *error);

/* NULL if no column has that level. */
const struct column *quantiles_find(const struct quantiles *quantiles, double level);

/* A row's label and forecast. */
bool forecasts_describe(const struct scope *scope, const struct config *config, size_t unit,
                        json_t **facts, struct error *error);

extern const struct detail label_by_forecast_detail;
extern const struct detail quantile_coverage_detail;
