/* Tells the host how far a job has come. The job is a sequence of steps, each with a share of the
 * whole, and a step may report how much of it is done. */
#pragma once

#include <pthread.h>

#include "core/job/job.h"

struct progress {
    const struct job_host *host;
    double total; /* the sum of the weights of all steps */

    pthread_mutex_t mutex;
    const char *stage;
    double step_start, step_weight, step_done;
    double reported;
};

void progress_begin_step(struct progress *progress, const char *stage, double weight);

/* These take a fraction of the current step, and may be called from any thread. `progress` is
 * untyped so that progress_set_step() can be an inference_request's callback. */
void progress_set_step(void *progress, double fraction);
void progress_add(struct progress *progress, double fraction);
