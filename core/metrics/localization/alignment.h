/* Paired poses with the estimate moved onto the truth: what every localization metric measures. */
#pragma once

#include "core/data/geometry.h"
#include "core/metrics/localization/association.h"

enum alignment {
    ALIGNMENT_SE3,
    ALIGNMENT_SIM3,
    ALIGNMENT_NONE
};

/* This is a cache key, so it has no padding. */
struct alignment_rules {
    struct association_rules association;
    int32_t alignment;
    int32_t estimate_rotations; /* an enum rotation_kind, which may overrule the file's */
};

struct aligned_poses {
    struct alignment_rules rules;
    const struct trajectory *truth;
    const struct trajectory *estimate;
    const struct pose_association *association;
    const char *undefined; /* if set, why there is nothing to measure */

    /* An estimated position x lands at truth_centre + scale * rotation * (x - estimate_centre). */
    struct vector truth_centre;
    struct vector estimate_centre;
    struct matrix rotation;
    double scale;
};

bool alignment_cached(const struct scope *scope, struct alignment_rules rules,
                      const struct aligned_poses **poses, struct error *error);

static inline struct vector trajectory_position(const struct trajectory *trajectory, size_t index)
{
    return vector_at(trajectory_pose(trajectory, index) + POSE_POSITION);
}

static inline struct vector aligned_true_position(const struct aligned_poses *poses, size_t pair)
{
    return trajectory_position(poses->truth, poses->association->pairs[pair].truth);
}

/* The aligned position relative to the truth's centre. Adding large map coordinates would round
 * away small errors. */
static inline struct vector aligned_estimated_offset(const struct aligned_poses *poses, size_t pair)
{
    struct vector position =
        trajectory_position(poses->estimate, poses->association->pairs[pair].estimate);
    struct vector centred = vector_subtract(position, poses->estimate_centre);
    return vector_scale(matrix_apply(poses->rotation, centred), poses->scale);
}

/* A pair's poses, fit for finding the motion between two of the same side: the estimate is scaled,
 * but the alignment's rigid part, which would cancel, is left out. */
struct motion aligned_true_pose(const struct aligned_poses *poses, size_t pair);
struct motion aligned_estimated_pose(const struct aligned_poses *poses, size_t pair);
