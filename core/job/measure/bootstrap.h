/* Resamples a scope's units with replacement, as weights over the work that is already done. */
#pragma once

#include "core/job/measure/demand.h"

/* A reading whose `draws`, or whose classes' `draws`, are to be filled. */
struct resampled {
    const struct job_metric *spec;
    struct reading *reading;
    size_t count;
    bool by_class;
};

/* `tallies` has, for each thread, a count for each of the dataset's units. Groups have no unit in
 * common, so several may be resampled at once with the same tallies. */
bool bootstrap_run(const struct evaluation *evaluation, const struct scope *scope, struct site site,
                   const struct resampled *targets, size_t target_count, uint32_t *tallies,
                   struct error *error);
