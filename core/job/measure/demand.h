/* What the thresholds need measured, beyond what every run holds. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Where a reading is taken. */
struct site {
    size_t branch;
    size_t slicing; /* NOT_SET, with no group, for all the units */
    const struct group *group;
};

struct demand {
    bool reading;
    bool classes;
    bool draws;
    bool class_draws;
};

/* `reading` may be NULL, before it is taken; no draws are then asked for. Without a group, a site
 * with a slicing stands for any of its groups. */
struct demand demand_at(const struct job *job, size_t result, struct site site,
                        const struct reading *reading);
