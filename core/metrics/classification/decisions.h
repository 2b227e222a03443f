/* The class that the model chose for each row: its prediction, else its largest score_ column,
 * else the positive class where its score reaches the threshold. A problem of the positive class
 * against the rest cuts that class's score_ column as it would a score. */
#pragma once

#include "core/metrics/classification/problem.h"

/* The codes live as long as the dataset, at an address that stands for them in keys. */
bool decisions_get(const struct scope *scope, const struct problem *problem,
                   const struct codes **decisions, struct error *error);

/* Adds to the protocol where the decisions came from, and the positive class. Doubts a
 * value at another operating point than the one asked for. */
bool decisions_note(const struct problem *problem, struct metric_output *output,
                    struct error *error);
