/* What the metrics of the classification family have in common. */
#pragma once

#include "core/metrics/classification/task.h"

extern const struct family classification_family;

/* As task_plan(), with labels and weights, for a table that must have rows. */
bool classification_plan(struct column_plan *plan, const struct config *config, unsigned reads,
                         struct error *error);

/* Warns, for a whole dataset, that a metric flatters a model when few rows are positive. */
void classification_warn_if_rare(const struct scope *scope, const struct metric *metric,
                                 const struct metric_output *output, struct text rare_class,
                                 double share, const char *better);

/* A row's label, prediction and score, and the same from any score_ columns. */
bool classification_describe(const struct scope *scope, const struct config *config, size_t unit,
                             json_t **facts, struct error *error);
