/* Tells the host how far a job has come. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Calling a model takes nearly all of such a job's time. `evaluation` is untyped so that this can
 * be an inference_request's callback. */
void progress_of_calls(void *evaluation, double fraction);

/* Begins the next step. Each branch has two: reading and scoring. */
void progress_advance(struct evaluation *evaluation, const char *stage);
