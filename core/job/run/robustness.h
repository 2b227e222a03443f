/* A result's `robustness`: its value by transform and severity, the mean over the variants, and
 * that mean's ratio to the clean value. Those are mPC and rPC in Michaelis et al. (2019). */
#pragma once

#include "core/job/results/result.h"

/* For a result that has variants. */
json_t *robustness_to_json(const struct result *result);
