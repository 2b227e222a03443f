#include "core/job/measure/progress.h"

#include <math.h>

/* Smaller moves are not worth waking those who watch the job. */
static const double LEAST_MOVE = 0.005;

static void report(struct progress *progress, bool is_new_stage)
{
    double done = progress->step_start + progress->step_weight * fmin(progress->step_done, 1);
    double fraction = fmax(fmin(done / progress->total, 1), progress->reported);
    if (progress->host->progress && (is_new_stage || fraction >= progress->reported + LEAST_MOVE)) {
        progress->reported = fraction;
        progress->host->progress(progress->host->user_data, fraction, progress->stage);
    }
}

void progress_begin_step(struct progress *progress, const char *stage, double weight)
{
    progress->step_start += progress->step_weight;
    progress->stage = stage;
    progress->step_weight = weight;
    progress->step_done = 0;
    report(progress, true);
}

void progress_set_step(void *progress, double fraction)
{
    struct progress *own = progress;
    pthread_mutex_lock(&own->mutex);
    own->step_done = fraction;
    report(own, false);
    pthread_mutex_unlock(&own->mutex);
}

void progress_add(struct progress *progress, double fraction)
{
    pthread_mutex_lock(&progress->mutex);
    progress->step_done += fraction;
    report(progress, false);
    pthread_mutex_unlock(&progress->mutex);
}
