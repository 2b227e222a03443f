/* Which estimated pose is compared with which true pose, as in evo's associate_trajectories. */
#pragma once

#include "core/data/poses.h"
#include "core/metrics/scope.h"

/* Both are in seconds, and apply only to trajectories that have timestamps. */
struct association_rules {
    double max_time_difference;
    double time_offset; /* added to the estimate's times */
};

struct pose_pair {
    uint32_t truth;
    uint32_t estimate;
};

struct pose_association {
    const struct pose_pair *pairs; /* in order of time */
    size_t count;
    /* The share of the true poses that lie between the first and last pair, less long gaps. */
    double coverage;
};

bool association_cached(const struct scope *scope, struct association_rules rules,
                        const struct pose_association **association, struct error *error);
