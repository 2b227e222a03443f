/* A true and an estimated trajectory. The dataset's one unit is the pair of them. */
#pragma once

#include "core/data/dataset.h"

/* Where a pose's numbers are. Its rotation is a quaternion in the file's order and of any length,
 * or a 3x3 matrix by rows. A pose maps the body's frame to the world's. */
enum {
    POSE_STAMP,    /* seconds, or the frame's number */
    POSE_POSITION, /* x, y and z in metres */
    POSE_ROTATION = POSE_POSITION + 3,
    POSE_QUATERNION_WIDTH = POSE_ROTATION + 4,
    POSE_MATRIX_WIDTH = POSE_ROTATION + 9
};

enum stamp_kind {
    STAMP_SECONDS,
    STAMP_FRAME,
    STAMP_ROW /* a frame that is known only by the row's place in its file */
};

enum rotation_kind {
    ROTATION_XYZW,
    ROTATION_WXYZ,
    ROTATION_MATRIX
};

struct trajectory {
    const char *format; /* for people, such as "EuRoC" */
    enum stamp_kind stamps;
    enum rotation_kind rotations;
    double *numbers; /* pose after pose, by ascending stamp once loaded */
    size_t count;    /* at least 1 */
};

static inline size_t trajectory_width(const struct trajectory *trajectory)
{
    return trajectory->rotations == ROTATION_MATRIX ? POSE_MATRIX_WIDTH : POSE_QUATERNION_WIDTH;
}

static inline const double *trajectory_pose(const struct trajectory *trajectory, size_t index)
{
    return trajectory->numbers + index * trajectory_width(trajectory);
}

static inline double trajectory_stamp(const struct trajectory *trajectory, size_t index)
{
    return trajectory_pose(trajectory, index)[POSE_STAMP];
}

/* Either both are stamped in seconds or neither is. */
struct poses {
    const struct trajectory *truth;
    const struct trajectory *estimate;
    const struct dataset *clean; /* for a variant, what it is a variant of; else NULL */
};
