/* Trajectories of the TUM RGB-D benchmark, which most SLAM systems write. */
#include "core/formats/motion/pose_rows.h"

static bool is_in_nanoseconds(const struct first_row *first)
{
    return first->leading > POSE_NANOSECONDS_ABOVE;
}

static bool recognises(const struct source_probe *probe, bool stated)
{
    (void)stated;
    return pose_rows_first(probe).count == POSE_QUATERNION_WIDTH;
}

static bool convert(const struct first_row *first, const struct number_row *row, double *pose,
                    struct error *error)
{
    return pose_rows_check_width(first, row, error) &&
           pose_rows_take_quaternion(row, is_in_nanoseconds(first) ? 1e9 : 1, pose, error);
}

static bool read_tum(const struct context *context, struct source *source, void *reading,
                     struct error *error)
{
    struct trajectory *trajectory = reading;
    *trajectory =
        (struct trajectory){.format = "TUM", .stamps = STAMP_SECONDS, .rotations = ROTATION_XYZW};
    struct first_row first = pose_rows_first(source_probe(source));
    if (is_in_nanoseconds(&first)) {
        context_warn(context, WARNING_NANOSECOND_TIMESTAMPS,
                     "the timestamps are too large for seconds and were read as nanoseconds");
    }
    return pose_rows_read(context, source, convert, trajectory, error);
}

/* A trajectory with one pose on a line: seconds x y z qx qy qz qw. */
const struct format tum_format = {
    .name = "tum",
    .kind = DATA_POSES,
    .recognises = recognises,
    .read = read_tum,
};
