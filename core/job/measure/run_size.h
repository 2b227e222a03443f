/* Refuses a run that would be too large. Metrics, classes, groups, variants and thresholds
 * multiply, so a short job can ask for a vast run. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Counts what the dataset adds to the run, once its classes and groups are known and before any
 * group or variant is measured. Fails past a limit of job.h, or past the job's memory. */
bool run_size_add_dataset(struct evaluation *evaluation, const struct loaded_dataset *dataset,
                          struct error *error);

/* How many of its parts the threshold's check may list. */
size_t run_size_listed_parts(const struct evaluation *evaluation,
                             const struct threshold *threshold);
