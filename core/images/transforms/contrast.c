/* Pulls each channel towards its mean. */
#include "core/images/transform.h"

static bool apply(const struct transform_call *call)
{
    const uint8_t *from = call->in->pixels;
    uint8_t *to = call->out->pixels;
    size_t size = image_size(call->in);
    uint64_t totals[IMAGE_CHANNELS] = {0};
    for (size_t at = 0; at < size; at += IMAGE_CHANNELS) {
        totals[0] += from[at];
        totals[1] += from[at + 1];
        totals[2] += from[at + 2];
    }
    uint8_t faded[IMAGE_CHANNELS][UINT8_MAX + 1];
    for (int channel = 0; channel < IMAGE_CHANNELS; channel++) {
        double mean = (double)totals[channel] * IMAGE_CHANNELS / (double)size;
        for (int level = 0; level <= UINT8_MAX; level++) {
            faded[channel][level] = (uint8_t)((level - mean) * call->parameters[0] + mean);
        }
    }
    for (size_t at = 0; at < size; at += IMAGE_CHANNELS) {
        to[at] = faded[0][from[at]];
        to[at + 1] = faded[1][from[at + 1]];
        to[at + 2] = faded[2][from[at + 2]];
    }
    return true;
}

const struct transform transform_contrast = {
    .name = "contrast",
    .group = "digital",
    .description = "Draws each channel towards its mean.",
    .parameter_names = {"factor"},
    .parameters = {{0.4}, {0.3}, {0.2}, {0.1}, {0.05}},
    .apply = apply,
};
