/* Trajectories of the TUM RGB-D benchmark, which most SLAM systems write. */
#include "core/formats/motion/pose_rows.h"

/* Filters often write a covariance after each pose. Only a header or the job can then tell such a
 * row from one of another format. */
static bool recognises(const struct source_probe *probe, bool stated)
{
    struct preamble preamble = preamble_of(probe->head);
    return preamble.field_count == POSE_QUATERNION_WIDTH ||
           (preamble.field_count > POSE_QUATERNION_WIDTH &&
            (pose_header_has_quaternion(&preamble) || (stated && !preamble.has_commas)));
}

static bool read_tum(const struct context *context, struct source *source, void *result,
                     struct error *error)
{
    struct trajectory *trajectory = result;
    *trajectory =
        (struct trajectory){.format = "TUM", .stamps = STAMP_SECONDS, .rotations = ROTATION_XYZW};
    bool in_nanoseconds =
        preamble_of(source_probe(source)->head).first_number > POSE_NANOSECONDS_ABOVE;
    if (in_nanoseconds) {
        context_warn(context, WARNING_NANOSECOND_TIMESTAMPS,
                     "the timestamps are too large for seconds and were read as nanoseconds");
    }
    return pose_rows_read_quaternions(context, source, in_nanoseconds ? 1e9 : 1, trajectory, error);
}

/* A trajectory with one pose on a line: seconds x y z qx qy qz qw. */
const struct format tum_format = {
    .name = "tum",
    .kind = DATA_POSES,
    .recognises = recognises,
    .read = read_tum,
};
