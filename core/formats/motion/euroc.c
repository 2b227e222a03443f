/* Ground truth of the EuRoC MAV datasets. Velocities and biases follow each pose. */
#include "core/formats/motion/pose_rows.h"

static bool recognises(const struct source_probe *probe, bool stated)
{
    struct preamble preamble = preamble_of(probe->head);
    /* A simulator's clock starts at 0, and then only the job can say that it counts nanoseconds. */
    return preamble.has_commas && preamble.field_count >= POSE_QUATERNION_WIDTH &&
           (stated || preamble.first_number > POSE_NANOSECONDS_ABOVE);
}

static bool read_euroc(const struct context *context, struct source *source, void *result,
                       struct error *error)
{
    struct trajectory *trajectory = result;
    *trajectory =
        (struct trajectory){.format = "EuRoC", .stamps = STAMP_SECONDS, .rotations = ROTATION_WXYZ};
    return pose_rows_read_quaternions(context, source, 1e9, trajectory, error);
}

/* A trajectory with one pose on a line: nanoseconds,x,y,z,qw,qx,qy,qz,... */
const struct format euroc_format = {
    .name = "euroc",
    .kind = DATA_POSES,
    .recognises = recognises,
    .read = read_euroc,
};
