/* Numbers that belong together come together, such as coverage and the intervals' width. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Appends a result for a metric; the evaluation has room for a companion to each of the job's. */
bool result_add(struct evaluation *evaluation, const struct job_metric *spec,
                struct subject *subject, struct error *error);

/* Once the subject is loaded, adds the companions that the job does not already list. */
bool companions_add(struct evaluation *evaluation, struct subject *subject, struct error *error);
