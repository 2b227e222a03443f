/* Builds the charts of a run's `details`, while the clean predictions are loaded. */
#pragma once

#include "core/job/measure/evaluation.h"

bool details_add(const struct evaluation *evaluation, const struct prediction_set *clean,
                 struct error *error);
