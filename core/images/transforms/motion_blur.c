/* Smears the image along a random direction. */
#include "core/base/random.h"
#include "core/images/row_stage.h"
#include "core/images/transform.h"

enum {
    RADIUS,
    SIGMA
};

static bool apply(const struct transform_call *call)
{
    struct random random = {call->seed};
    double degrees = -45 + 90 * random_uniform(&random);
    struct row_stage *streaked =
        stage_streak(call->scratch, stage_of_image(call->scratch, call->in),
                     (int)call->parameters[RADIUS], call->parameters[SIGMA], degrees);
    return stage_store(call->scratch, streaked, call->out->pixels);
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
