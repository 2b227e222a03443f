/* One entry of a run's `results`. */
#pragma once

#include "core/job/measure/evaluation.h"

/* All of it but the `verdict` and `comparison`. NULL when memory is short. */
json_t *result_to_json(const struct evaluation *evaluation, const struct result *result);

/* Where its clean value lies on its scale, from 0 to 1; NaN if it has no value. Only a result with
 * a finite scale has a position. */
bool result_has_scale(const struct result *result);
double result_position(const struct result *result);

/* The score by transform and severity, the mean over the variants, and its ratio to the clean one:
 * mPC and rPC in Michaelis et al. (2019). */
json_t *robustness_to_json(const struct job *job, const struct result *result);
