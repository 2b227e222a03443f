/* Computes a dataset's metrics on one loaded prediction set: on all units, by group, and over
 * resamples. */
#pragma once

#include "core/job/measure/evaluation.h"

/* `input_warnings` are the blocking ones from loading it. */
bool values_compute(struct evaluation *evaluation, const struct loaded_dataset *dataset,
                    const struct prediction_set *set, const struct warning *input_warnings,
                    struct error *error);
