#include "core/job/measure/demand.h"

#include <sys/param.h>

static bool reads_branch(const struct job *job, const struct threshold *threshold, size_t branch)
{
    if (branch == champion_branch(job)) {
        return threshold_is_regression(threshold) && threshold->confidence > 0;
    }
    return threshold_covers(threshold, branch_variant(job, branch)) ||
           (branch == CLEAN_BRANCH && threshold->kind == LIMIT_DEGRADATION_PERCENT);
}

/* A share against a fixed limit has exact bounds. */
static bool needs_draws(const struct threshold *threshold, struct score score)
{
    return !score.reason && !(score.is_share && threshold->kind == LIMIT_RANGE);
}

static bool reading_needs_draws(const struct threshold *threshold, const struct reading *reading)
{
    if (!reading || !threshold->resamples || reading->no_interval ||
        reading->units < LEAST_RESAMPLED_UNITS) {
        return false;
    }
    for (size_t i = 0; threshold->class_name && i < reading->class_count; i++) {
        if (needs_draws(threshold, reading->classes[i].score)) {
            return true;
        }
    }
    return !threshold->class_name && needs_draws(threshold, reading->score);
}

struct demand demand_at(const struct job *job, const struct result *result, struct site site,
                        const struct reading *reading)
{
    struct demand demand = {0};
    for (const struct threshold *threshold = result->spec.thresholds; threshold;
         threshold = threshold->next) {
        if (threshold->slicing != site.slicing || !reads_branch(job, threshold, site.branch) ||
            (site.group && !group_is_covered(site.group, threshold))) {
            continue;
        }
        demand.reading = true;
        demand.classes |= threshold->class_name != NULL;
        if (reading_needs_draws(threshold, reading)) {
            demand.draws = MAX(threshold->resamples, demand.draws);
            demand.class_draws |= threshold->class_name != NULL;
        }
    }
    return demand;
}

bool demand_has_groups(const struct job *job, const struct result *result, size_t branch,
                       size_t slicing)
{
    return branch == CLEAN_BRANCH ||
           demand_at(job, result, (struct site){branch, slicing, NULL}, NULL).reading;
}
