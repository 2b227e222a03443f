#include "core/job/measure/progress.h"

static const double SHARE_OF_CALLS = 0.95;

static void report(const struct job_host *host, double fraction, const char *stage)
{
    if (host->progress) {
        host->progress(host->user_data, fraction, stage);
    }
}

void progress_of_calls(void *evaluation, double fraction)
{
    report(((const struct evaluation *)evaluation)->host, SHARE_OF_CALLS * fraction,
           "calling the model");
}

void progress_advance(struct evaluation *evaluation, const char *stage)
{
    const struct job *job = evaluation->job;
    double start = job->calls_model ? SHARE_OF_CALLS : 0;
    size_t steps = 2 * (job->dataset_count + job->variant_count);
    double done = fmin((double)evaluation->steps_begun++ / (double)steps, 1);
    report(evaluation->host, start + (1 - start) * done, stage);
}
