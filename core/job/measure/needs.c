#include "core/job/measure/needs.h"

#include <sys/param.h>

bool threshold_reads(const struct threshold *threshold, const struct prediction_set *set,
                     size_t slice)
{
    if (threshold->slice != slice) {
        return false;
    }
    if (set->is_champion) {
        return threshold_is_regression(threshold) && threshold->confidence > 0;
    }
    return threshold_covers(threshold, set->variant) ||
           (!set->variant && threshold->kind == LIMIT_DEGRADATION_PERCENT);
}

bool needs_groups(const struct measured_metric *metric, const struct prediction_set *set,
                  size_t slice)
{
    const struct threshold *threshold = metric->spec.thresholds;
    while (threshold && !threshold_reads(threshold, set, slice)) {
        threshold = threshold->next;
    }
    return threshold || set_is_clean(set);
}

static void add_needs(const struct threshold *threshold, struct value_needs *needs)
{
    struct resample_needs *resamples = threshold->class_name ? &needs->by_class : &needs->overall;
    needs->classes |= threshold->class_name != NULL;
    resamples->count = MAX((uint32_t)threshold->resamples, resamples->count);
    resamples->is_for_difference |= threshold->resamples && threshold->kind != LIMIT_RANGE;
}

void needs_find(const struct measured_metric *metric, const struct prediction_set *set,
                size_t slice, struct value_needs *needs)
{
    for (const struct threshold *threshold = metric->spec.thresholds; threshold;
         threshold = threshold->next) {
        if (!threshold_reads(threshold, set, slice)) {
            continue;
        }
        struct group_range range = {0, 1, 1};
        if (slice != NOT_SET) {
            range = slice_groups_named(&metric->dataset->slices[slice], threshold);
        }
        for (size_t i = 0; i < range.count; i++) {
            add_needs(threshold, &needs[group_range_at(range, i)]);
        }
    }
}

size_t needs_bootstrap_passes(const struct job *job, const struct prediction_set *set)
{
    bool is_resampled[JOB_SLICE_LIMIT + 1] = {0};
    size_t passes = 0;
    for (size_t i = 0; job->has_confidence && i < job->threshold_count; i++) {
        const struct threshold *threshold = &job->thresholds[i];
        bool *known = &is_resampled[MIN(threshold->slice, JOB_SLICE_LIMIT)];
        if (!*known && threshold->resamples &&
            job->metrics[threshold->metric].dataset == set->dataset_index &&
            threshold_reads(threshold, set, threshold->slice)) {
            *known = true;
            passes++;
        }
    }
    return passes;
}
