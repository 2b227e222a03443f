/* What the trajectory formats share. Their `read` fills a struct trajectory. */
#pragma once

#include "core/data/poses.h"
#include "core/formats/format.h"
#include "core/formats/motion/number_rows.h"

/* A timestamp above this is in nanoseconds: as seconds it would be three million years. */
#define POSE_NANOSECONDS_ABOVE 1e14

/* Reads the poses of a trajectory whose kinds are already set. */
bool pose_rows_read(const struct context *context, struct source *source, struct row_reader reader,
                    struct trajectory *trajectory, struct error *error);

/* Whether the header names a quaternion's columns, such as qx or orientation.w. */
bool pose_header_has_quaternion(const struct preamble *preamble);

/* Reads rows that start with a timestamp, x, y, z and a quaternion. The trajectory's `rotations` is
 * the format's own order, which a header that names the columns overrules. */
bool pose_rows_read_quaternions(const struct context *context, struct source *source,
                                double stamps_per_second, struct trajectory *trajectory,
                                struct error *error);
