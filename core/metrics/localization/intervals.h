/* The stretches of a trajectory that relative errors are measured over, as evo chooses them. */
#pragma once

#include "core/metrics/localization/alignment.h"

enum delta_unit {
    DELTA_FRAMES,
    DELTA_SECONDS,
    DELTA_METERS
};

/* This is a cache key, so it has no padding. */
struct interval_rules {
    double delta;
    int32_t unit;
    int16_t all_pairs;  /* one stretch from every pose, rather than one after another */
    int16_t from_truth; /* path and time are the truth's, rather than the estimate's */
};

/* Stretch i runs from pose pair starts[i] to ends[i]. */
struct pose_intervals {
    uint32_t *starts;
    uint32_t *ends;
    size_t count;
};

bool intervals_find(const struct context *context, const struct aligned_poses *poses,
                    struct interval_rules rules, struct pose_intervals *intervals,
                    struct error *error);
