#include "core/base/random.h"
#include "core/images/rows.h"
#include "core/images/transform.h"

enum {
    RADIUS,
    SIGMA
};

static bool apply(const struct transform_call *call)
{
    struct random random = {call->seed};
    double degrees = -45 + 90 * random_uniform(&random);
    struct rows *streaked =
        rows_streak(call->scratch, rows_of_image(call->scratch, call->in),
                    (int)call->parameters[RADIUS], call->parameters[SIGMA], degrees);
    return rows_store(call->scratch, streaked, call->out->pixels);
}

const struct transform transform_motion_blur = {
    .name = "motion_blur",
    .group = "blur",
    .description = "Streaks the image within 45 degrees of level, as a moving camera does.",
    .is_random = true,
    .parameter_names = {"radius", "sigma"},
    .parameters = {{10, 3}, {15, 5}, {15, 8}, {15, 12}, {20, 15}},
    .apply = apply,
};
