/* The class that the model chose for each row: its prediction, else its largest score_ column,
 * else the positive class where its score reaches the threshold. */
#pragma once

#include "core/metrics/classification/problem.h"

/* The codes live as long as the dataset, at an address that stands for them in keys. */
bool decisions_get(const struct scope *scope, const struct problem *problem,
                   const struct codes **decisions, struct error *error);

/* The same for a problem of positive against the rest. Fails if there is no positive class. */
bool decisions_get_flags(const struct scope *scope, const struct problem *problem,
                         const struct codes **decisions, struct error *error);

/* Adds to the protocol where the decisions came from, and the positive class. */
bool decisions_note(const struct problem *problem, struct outcome *outcome, struct error *error);
