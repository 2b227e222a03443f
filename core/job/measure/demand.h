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
    size_t draws;
    bool class_draws; /* for each class too */
};

/* `reading` may be NULL, before it is taken; no draws are then asked for. Without a group, a site
 * with a slicing stands for any of its groups. */
struct demand demand_at(const struct job *job, const struct result *result, struct site site,
                        const struct reading *reading);

/* The clean branch is measured for every group; the others only where a threshold looks. */
bool demand_has_groups(const struct job *job, const struct result *result, size_t branch,
                       size_t slicing);
