/* Results, classes, groups, variants and thresholds multiply, so a short job can ask for a vast
 * run.
 */
#pragma once

#include "core/job/measure/evaluation.h"

/* Counts what the subject adds to the run, once its classes and groups are known and before any
 * group or variant is measured. Fails past JOB_VALUE_LIMIT, JOB_PART_LIMIT or the job's memory. */
bool size_admit(struct evaluation *evaluation, const struct subject *subject, struct error *error);
