/* Notices classifier outputs that are probably misread, or that come from a useless model. */
#pragma once

#include "core/metrics/classification/task.h"

/* A printf format, which takes the prediction column's name twice. */
#define FRACTIONS_FORMAT                                                                           \
    "the column \"%s\" holds fractions, which are probably scores and not classes: add "           \
    "{\"score\": \"%s\"} to \"columns\""

/* Fails if the cells are lists. Sets `predicts_fractions`, and warns of it. `prediction` may be
 * NULL. */
bool suspect_check_classes(const struct scope *scope, const struct column *prediction,
                           struct seen_classes *classes, struct error *error);

/* Warns if the positive class, or what the scores mean, is in doubt. */
void suspect_check_task(const struct scope *scope, const struct class_task *task);

/* For a metric that a model can do well on by giving every row the same scores. */
void suspect_constant_scores(const struct scope *scope, const struct class_task *task);

/* For a metric that a model can do well on by predicting one class, when it has done so. */
void suspect_constant_class(const struct scope *scope, const struct class_task *task,
                            uint32_t code);
