/* What the trajectory formats share. Their `reading` is a struct trajectory. */
#pragma once

#include "core/data/poses.h"
#include "core/formats/format.h"
#include "core/formats/motion/number_rows.h"

/* A stamp above this is in nanoseconds: as seconds it would be three million years. */
#define POSE_NANOSECONDS_ABOVE 1e14

/* The source's first row; it has no numbers if there is none or it cannot be read. */
struct first_row pose_rows_first(const struct source_probe *probe);

/* Fills one pose. */
typedef bool (*pose_converter)(const struct first_row *first, const struct number_row *row,
                               double *pose, struct error *error);

/* Reads the poses of a trajectory whose kinds are already set. */
bool pose_rows_read(const struct context *context, struct source *source, pose_converter convert,
                    struct trajectory *trajectory, struct error *error);

bool pose_rows_check_width(const struct first_row *first, const struct number_row *row,
                           struct error *error);

/* Fills a pose from the fields "stamp x y z" and a quaternion, with the stamp in seconds. */
bool pose_rows_take_quaternion(const struct number_row *row, double stamps_per_second, double *pose,
                               struct error *error);
