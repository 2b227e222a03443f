/* Keeps an evaluation's list of metrics: the job's own, and their companions. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Lists the job's metrics, and the datasets that they read. */
bool metric_list_create(struct evaluation *evaluation, struct error *error);

/* Some numbers belong together, such as coverage and the intervals' width. Once a dataset is
 * loaded, this adds the companions that the job does not already list. */
bool metric_list_add_companions(struct evaluation *evaluation, struct loaded_dataset *dataset,
                                struct error *error);

/* Once a dataset has been measured, fills in its results' config, protocol and fingerprint, and
 * finds their counterparts in the champion. */
bool metric_list_describe(const struct evaluation *evaluation, size_t dataset_index,
                          struct error *error);
