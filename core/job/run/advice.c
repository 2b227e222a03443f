#include "core/job/run/advice.h"

static bool has_threshold(const struct job *job, size_t metric, enum limit_kind kind)
{
    for (size_t i = 0; i < job->threshold_count; i++) {
        if (job->thresholds[i].metric == metric && job->thresholds[i].kind == kind) {
            return true;
        }
    }
    return false;
}

/* A limit on the side where the metric gets worse, and short of the worst that it can be. */
static bool has_floor(const struct job *job, size_t index)
{
    const struct metric *metric = job->metrics[index].metric;
    for (size_t i = 0; i < job->threshold_count; i++) {
        const struct threshold *threshold = &job->thresholds[i];
        if (threshold->metric == index && threshold->kind == LIMIT_RANGE &&
            (metric->direction == HIGHER_IS_BETTER ? threshold->min > metric->min
                                                   : threshold->max < metric->max)) {
            return true;
        }
    }
    return false;
}

void advice_give(const struct work *work, const struct job *job)
{
    for (size_t i = 0; i < job->metric_count; i++) {
        const struct job_metric *spec = &job->metrics[i];
        const struct metric *metric = spec->metric;
        if (has_threshold(job, i, LIMIT_DEGRADATION_PERCENT) && !has_floor(job, i)) {
            work_warn(work, "degradation_without_floor",
                      "%s has a degradation limit but no floor: a model that is dead on clean data "
                      "too degrades by 0%% and passes. Add a threshold with \"%s\"",
                      spec->key, metric->direction == HIGHER_IS_BETTER ? "min" : "max");
        }
        if ((spec->scale_min != metric->min || spec->scale_max != metric->max) &&
            !has_threshold(job, i, LIMIT_RANGE)) {
            work_warn(work, "scale_is_not_a_threshold",
                      "config.min and config.max of %s only scale its normalized value; to gate on "
                      "it, add a threshold",
                      spec->key);
        }
    }
    for (size_t i = 0; i < job->dataset_count; i++) {
        const struct job_dataset *dataset = &job->datasets[i];
        if (!dataset->is_call_log && !job_dataset_is_used(dataset)) {
            work_warn(work, "dataset_unused", "no metric uses %s, so it was not read",
                      dataset->inputs.role);
        }
    }
}
