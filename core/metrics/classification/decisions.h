/* The predicted class of each row. It is the prediction column if there is one, else the largest
 * score_ column, else the positive class where the score reaches the threshold. A stated threshold
 * always applies to the positive class's score. */
#pragma once

#include "core/metrics/classification/task.h"

/* The codes live as long as the dataset, so their address can be part of a cache key. */
bool decisions_get(const struct scope *scope, const struct class_task *task,
                   const struct codes **decisions, struct error *error);

/* Adds to the protocol where the decisions came from, and the positive class. */
bool decisions_report(const struct class_task *task, struct metric_output *output,
                      struct error *error);
