/* Warns about a job that is valid but may not gate what its author meant it to. */
#pragma once

#include "core/job/measure/evaluation.h"

void advice_on_job(const struct context *context, const struct job *job);

/* These warnings touch that threshold's check. */
void advice_on_threshold(const struct context *context, const struct job_metric *spec,
                         const struct threshold *threshold);

/* Once the inputs have been read. */
void advice_on_champion(const struct evaluation *evaluation);
