#include "core/job/measure/demand.h"

static bool reads_branch(const struct job *job, const struct threshold *threshold, size_t branch)
{
    const struct job_variant *variant = branch_variant(job, branch);
    if (variant) {
        return name_covers(threshold->variant, text_of(variant->name));
    }
    if (branch == CLEAN_BRANCH) {
        return !threshold->variant || threshold->kind == LIMIT_DEGRADATION_PERCENT;
    }
    return threshold_is_regression(threshold) && threshold->confidence > 0;
}

/* A share against a fixed limit has exact bounds. */
static bool needs_draws(const struct threshold *threshold, struct score score)
{
    return threshold->confidence > 0 && !score.reason &&
           !(score.is_share && threshold->kind == LIMIT_RANGE);
}

static bool any_class_needs_draws(const struct threshold *threshold, const struct reading *reading)
{
    for (size_t i = 0; i < reading->class_count; i++) {
        if (name_covers(threshold->class_name, reading->classes[i].name) &&
            needs_draws(threshold, reading->classes[i].score)) {
            return true;
        }
    }
    return false;
}

struct demand demand_at(const struct job *job, size_t result, struct site site,
                        const struct reading *reading)
{
    struct demand demand = {0};
    bool can_resample = reading && !reading->no_interval && reading->units >= LEAST_RESAMPLED_UNITS;
    for (size_t i = 0; i < job->threshold_count; i++) {
        const struct threshold *threshold = &job->thresholds[i];
        if (threshold->metric != result || threshold->slicing != site.slicing ||
            !reads_branch(job, threshold, site.branch) ||
            (site.group && !group_is_covered(site.group, threshold))) {
            continue;
        }
        demand.reading = true;
        demand.classes |= threshold->class_name != NULL;
        if (can_resample && threshold->class_name) {
            demand.class_draws |= any_class_needs_draws(threshold, reading);
        } else if (can_resample) {
            demand.draws |= needs_draws(threshold, reading->score);
        }
    }
    return demand;
}
