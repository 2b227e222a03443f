/* What another run must share for its values to be compared. Runs store these, so the way they are
 * computed must never change. */
#pragma once

#include "core/job/measure/partition.h"

/* Of each unit's id and group, in any order; for a large dataset, of the groups' sizes alone. */
uint64_t fingerprint_of_groups(const struct dataset *dataset, struct partition partition);

/* The dataset's own, and that of any groups which the metric itself compares, as fairness does. */
uint64_t fingerprint_of_truth(const struct dataset *dataset, const struct job_metric *spec);
