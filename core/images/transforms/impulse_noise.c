/* Salt-and-pepper noise: sets random values to white or black. */
#include "core/base/cpu.h"
#include "core/images/noise.h"
#include "core/images/transform.h"

/* The draws below `struck` are hits: the odd ones salt, the even ones pepper. */
VECTORISED static void sprinkle(const uint8_t *from, const uint16_t *draws, uint16_t struck,
                                size_t size, uint8_t *restrict to)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t level = from[i];
        uint8_t extreme = (uint8_t)((draws[i] & 1) * UINT8_MAX);
        to[i] = draws[i] < struck ? extreme : level;
    }
}

static bool apply(const struct transform_call *call)
{
    size_t size = image_row_size(call->in);
    uint16_t struck = (uint16_t)(call->parameters[0] * NOISE_DRAWS);
    uint16_t *draws = noise_row_create(call->scratch, size);
    if (!draws) {
        return false;
    }
    for (int y = 0; y < call->in->height; y++) {
        noise_row(call->seed, y, draws, size);
        sprinkle(image_row(call->in, y), draws, struck, size, image_row(call->out, y));
    }
    return true;
}

const struct transform transform_impulse_noise = {
    .name = "impulse_noise",
    .group = "noise",
    .description = "Sets a share of the channel values to black or white, as bit errors do.",
    .is_random = true,
    .parameter_names = {"share"},
    .parameters = {{0.03}, {0.06}, {0.09}, {0.17}, {0.27}},
    .apply = apply,
};
