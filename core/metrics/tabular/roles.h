/* The roles that several families of table metrics read, and helpers for a metric's `plan`. */
#pragma once

#include "core/data/table.h"

extern const struct role role_weight;
extern const struct role role_timestamp;
extern const struct role role_series;

/* `label` and `prediction` as classes, with the scores behind a prediction. */
extern const struct role role_label;
extern const struct role role_prediction;
extern const struct role role_score;
extern const struct role role_class_scores;

/* `label` and `prediction` as numbers. */
extern const struct role role_actual;
extern const struct role role_forecast;

/* Requires each role of a list that ends with NULL. */
bool plan_require_all(struct column_plan *plan, const struct role *const *roles,
                      struct error *error);

/* The same for optional roles: those that no column has are skipped. */
bool plan_require_offered(struct column_plan *plan, const struct role *const *roles,
                          struct error *error);

/* For a metric that needs at least one row, and weighs rows if a weight is mapped. */
bool plan_weighted_rows(struct column_plan *plan, struct error *error);
