/* Raising HSV's value with hue and saturation fixed scales the three channels alike. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/images/transform.h"

VECTORISED static void brighten(const uint8_t *from, size_t count, float added,
                                uint8_t *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        int red = from[3 * i];
        int green = from[3 * i + 1];
        int blue = from[3 * i + 2];
        int value = MAX(red, green);
        value = MAX(blue, value);
        /* Black has no hue and turns grey. */
        int black = value == 0;
        float raised = (float)value + added;
        float gain = MIN(raised, UINT8_MAX) / (float)(value + black);
        to[3 * i] = image_level((float)(red + black) * gain);
        to[3 * i + 1] = image_level((float)(green + black) * gain);
        to[3 * i + 2] = image_level((float)(blue + black) * gain);
    }
}

static bool apply(const struct transform_call *call)
{
    brighten(call->in->pixels, image_size(call->in) / IMAGE_CHANNELS,
             (float)(call->parameters[0] * UINT8_MAX), call->out->pixels);
    return true;
}

const struct transform transform_brightness = {
    .name = "brightness",
    .group = "weather",
    .description = "Raises each pixel's HSV value, as strong daylight does.",
    .parameter_names = {"added_value"},
    .parameters = {{0.1}, {0.2}, {0.3}, {0.4}, {0.5}},
    .apply = apply,
};
