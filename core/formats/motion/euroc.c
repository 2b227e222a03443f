/* Ground truth of the EuRoC MAV datasets. Velocities and biases follow each pose. */
#include "core/formats/motion/pose_rows.h"

static bool recognises(const struct source_probe *probe, bool stated)
{
    struct first_row first = pose_rows_first(probe);
    /* A simulator's clock starts at 0, and then only the job can say that it counts nanoseconds. */
    return first.has_commas && first.count >= POSE_QUATERNION_WIDTH &&
           (stated || first.leading > POSE_NANOSECONDS_ABOVE);
}

static bool convert(const struct first_row *first, const struct number_row *row, double *pose,
                    struct error *error)
{
    (void)first;
    if (row->count < POSE_QUATERNION_WIDTH) {
        return FAIL(error,
                    "expected at least 8 fields (nanoseconds, x, y, z, qw, qx, qy, qz), found %zu",
                    row->count);
    }
    return pose_rows_take_quaternion(row, 1e9, pose, error);
}

static bool read_euroc(const struct context *context, struct source *source, void *reading,
                       struct error *error)
{
    struct trajectory *trajectory = reading;
    *trajectory =
        (struct trajectory){.format = "EuRoC", .stamps = STAMP_SECONDS, .rotations = ROTATION_WXYZ};
    return pose_rows_read(context, source, convert, trajectory, error);
}

/* A trajectory with one pose on a line: nanoseconds,x,y,z,qw,qx,qy,qz,... */
const struct format euroc_format = {
    .name = "euroc",
    .kind = DATA_POSES,
    .recognises = recognises,
    .read = read_euroc,
};
