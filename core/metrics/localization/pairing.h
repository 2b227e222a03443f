/* Which estimated pose is compared with which true pose, as in evo's associate_trajectories. */
#pragma once

#include "core/data/poses.h"
#include "core/metrics/scope.h"

/* Seconds. Trajectories with frames pair by frame, whatever these say. */
struct pairing_rules {
    double max_time_difference;
    double time_offset; /* added to the estimate's times */
};

struct pose_pair {
    uint32_t truth;
    uint32_t estimate;
};

struct pairing {
    const struct pose_pair *pairs; /* in order of time */
    size_t count;
    /* The share of the truth's span between the first and last pair, less long gaps. */
    double coverage;
};

bool pairing_cached(const struct scope *scope, struct pairing_rules rules,
                    const struct pairing **pairing, struct error *error);
