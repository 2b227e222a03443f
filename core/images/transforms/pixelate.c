/* Shrinks the image with a box filter and enlarges it again. */
#include "core/images/resize.h"
#include "core/images/transform.h"

static int shrunk(int side, double scale)
{
    return image_clamp((int)(side * scale), 1, side);
}

/* The nearest small pixel for each large one. Places are summed as Pillow sums them, so that ties
 * fall the same way. */
static const int *nearest(struct arena *arena, int small, int large)
{
    int *indices = ARENA_NEW(arena, int, (size_t)large);
    double step = (double)small / large;
    double place = step / 2;
    for (int i = 0; indices && i < large; i++) {
        indices[i] = (int)place;
        place += step;
    }
    return indices;
}

static bool apply(const struct transform_call *call)
{
    const struct image *out = call->out;
    int width = shrunk(out->width, call->parameters[0]);
    int height = shrunk(out->height, call->parameters[0]);
    const int *columns = nearest(call->scratch, width, out->width);
    const int *lines = nearest(call->scratch, height, out->height);
    struct image small;
    if (!columns || !lines ||
        !image_resize(call->scratch, call->in, width, height, RESIZE_BOX, &small)) {
        return false;
    }
    uint8_t *to = out->pixels;
    for (int y = 0; y < out->height; y++) {
        const uint8_t *from = image_row(&small, lines[y]);
        for (int x = 0; x < out->width; x++, to += IMAGE_CHANNELS) {
            memcpy(to, from + columns[x] * IMAGE_CHANNELS, IMAGE_CHANNELS);
        }
    }
    return true;
}

const struct transform transform_pixelate = {
    .name = "pixelate",
    .group = "digital",
    .description = "Shrinks the image and enlarges it again in blocks.",
    .parameter_names = {"scale"},
    .parameters = {{0.6}, {0.5}, {0.4}, {0.3}, {0.25}},
    .apply = apply,
};
