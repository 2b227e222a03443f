/* Blurs the image, replaces each pixel with a random neighbour, and blurs it again. */
#include "core/images/noise.h"
#include "core/images/row_stage.h"
#include "core/images/transform.h"

enum {
    SIGMA,
    DISTANCE,
    PASSES
};

static bool blur(const struct transform_call *call, const struct image *from,
                 const struct image *to)
{
    double sigma = call->parameters[SIGMA];
    struct row_stage *source = stage_of_image(call->scratch, from);
    struct row_stage *blurred =
        stage_gaussian(call->scratch, source, sigma, sigma, 4, BORDER_NEAREST);
    return stage_store(call->scratch, blurred, to->pixels);
}

/* From the last pixel to the first, each takes a neighbour's colour. The reference calls this a
 * swap, but it assigns through array views, so the neighbour keeps its own colour. The published
 * scores come from what it does. */
static void scatter(const struct image *image, int distance, uint64_t seed, uint16_t *draws)
{
    int choices = 2 * distance;
    ptrdiff_t stride = (ptrdiff_t)image_row_size(image);
    for (int y = image->height - distance; y > distance; y--) {
        uint8_t *row = image_row(image, y);
        noise_row(seed, y, draws, 2 * (size_t)image->width);
        for (ptrdiff_t x = image->width - distance; x > distance; x--) {
            ptrdiff_t dx = draws[2 * x] * choices / NOISE_DRAWS - distance;
            ptrdiff_t dy = draws[2 * x + 1] * choices / NOISE_DRAWS - distance;
            uint8_t *pixel = row + x * IMAGE_CHANNELS;
            const uint8_t *neighbour = pixel + (dy * stride + dx * IMAGE_CHANNELS);
            pixel[0] = neighbour[0];
            pixel[1] = neighbour[1];
            pixel[2] = neighbour[2];
        }
    }
}

static bool apply(const struct transform_call *call)
{
    struct image frosted;
    uint16_t *draws = noise_row_create(call->scratch, 2 * (size_t)call->in->width);
    if (!draws || !image_create(call->scratch, call->in->width, call->in->height, &frosted) ||
        !blur(call, call->in, &frosted)) {
        return false;
    }
    struct random random = {call->seed};
    for (int pass = 0; pass < (int)call->parameters[PASSES]; pass++) {
        scatter(&frosted, (int)call->parameters[DISTANCE], random_next(&random), draws);
    }
    return blur(call, &frosted, call->out);
}

const struct transform transform_glass_blur = {
    .name = "glass_blur",
    .group = "blur",
    .description = "Blurs, scatters pixels among their neighbours and blurs again, as frosted "
                   "glass does.",
    .is_random = true,
    .parameter_names = {"sigma", "distance", "passes"},
    .parameters = {{0.7, 1, 2}, {0.9, 2, 1}, {1, 2, 3}, {1.1, 3, 2}, {1.5, 4, 2}},
    .apply = apply,
};
