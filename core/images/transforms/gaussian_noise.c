/* Adds normal noise to each channel of each pixel. */
#include "core/images/noise.h"
#include "core/images/transform.h"

static bool apply(const struct transform_call *call)
{
    size_t size = image_row_size(call->in);
    const int16_t *offsets = noise_normal_table(call->scratch, call->parameters[0] * UINT8_MAX);
    uint16_t *draws = noise_row_create(call->scratch, size);
    if (!offsets || !draws) {
        return false;
    }
    for (int y = 0; y < call->in->height; y++) {
        const uint8_t *from = image_row(call->in, y);
        uint8_t *to = image_row(call->out, y);
        noise_row(call->seed, y, draws, size);
        for (size_t i = 0; i < size; i++) {
            to[i] = (uint8_t)image_clamp(from[i] + offsets[draws[i]], 0, UINT8_MAX);
        }
    }
    return true;
}

const struct transform transform_gaussian_noise = {
    .name = "gaussian_noise",
    .group = "noise",
    .description = "Adds normal noise to every channel, as a sensor does in poor light.",
    .is_random = true,
    .parameter_names = {"sigma"},
    .parameters = {{0.08}, {0.12}, {0.18}, {0.26}, {0.38}},
    .apply = apply,
};
