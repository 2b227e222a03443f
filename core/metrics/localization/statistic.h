/* The one number that a list of pose errors is reported by. */
#pragma once

#include "core/metrics/metric.h"

extern const struct option statistic_option;

/* `count` is at least 1. */
bool statistic_score(const struct context *context, const struct config *config,
                     const double *errors, size_t count, struct score *score, struct error *error);
