/* Writes one entry of a run's `results`. */
#pragma once

#include "core/job/measure/evaluation.h"

/* All of it but the `comparison`, and with the verdict "na". NULL when memory is short. */
json_t *result_to_json(const struct measured_metric *metric);

/* Where its clean value lies on its scale, from 0 to 1; NaN if it has no value. Only a result with
 * a finite scale has a position. */
bool result_has_scale(const struct measured_metric *metric);
double result_position(const struct measured_metric *metric);
