/* Convolution with a disc whose edge is softened. The reference softens it within a fixed frame
 * with mirrored borders, so the two largest discs sum to about 1.01. That is kept, as the published
 * scores include it. */
#include <sys/param.h>

#include "core/images/row_stage.h"
#include "core/images/transform.h"

enum {
    RADIUS,
    EDGE_SIGMA
};

enum {
    LEAST_FRAME = 8 /* the frame reaches this far from its centre, or to the disc's edge */
};

/* Even all together, taps this light move no value by a hundredth of a level. */
#define NEGLIGIBLE_WEIGHT 1e-7F

struct disc_kernel {
    struct row_stage rows;
    int radius;
};

static void read_disc(struct row_stage *rows, int y, float *values)
{
    int radius = ((struct disc_kernel *)rows)->radius;
    int dy = y - rows->height / 2;
    for (int x = 0; x < rows->width; x++) {
        int dx = x - rows->width / 2;
        values[x] = dx * dx + dy * dy <= radius * radius ? 1 : 0;
    }
}

static float area_of(struct row_stage *rows, float *values)
{
    float area = 0;
    for (int y = 0; y < rows->height; y++) {
        rows->read(rows, y, values);
        for (int x = 0; x < rows->width; x++) {
            area += values[x];
        }
    }
    return area;
}

static bool apply(const struct transform_call *call)
{
    struct arena *arena = call->scratch;
    int radius = (int)call->parameters[RADIUS];
    double sigma = call->parameters[EDGE_SIGMA];
    int frame = MAX(radius, LEAST_FRAME);
    int softening = radius > LEAST_FRAME ? 2 : 1; /* in pixels */
    int side = 2 * frame + 1;
    struct disc_kernel disc = {{side, side, 1, read_disc}, radius};
    struct row_stage *kernel =
        stage_gaussian(arena, &disc.rows, sigma, sigma, softening / sigma, BORDER_MIRROR);
    float *weights = ARENA_NEW(arena, float, (size_t)side);
    struct filter_tap *taps = ARENA_NEW(arena, struct filter_tap, (size_t)side * (size_t)side);
    if (!kernel || !weights || !taps) {
        return false;
    }
    float area = area_of(&disc.rows, weights);
    size_t count = 0;
    for (int y = 0; y < side; y++) {
        kernel->read(kernel, y, weights);
        for (int x = 0; x < side; x++) {
            if (weights[x] / area > NEGLIGIBLE_WEIGHT) {
                taps[count++] = (struct filter_tap){x - frame, y - frame, weights[x] / area};
            }
        }
    }
    struct row_stage *source = stage_of_image(arena, call->in);
    return stage_store(arena, stage_filter(arena, source, taps, count, BORDER_MIRROR),
                       call->out->pixels);
}

const struct transform transform_defocus_blur = {
    .name = "defocus_blur",
    .group = "blur",
    .description = "Spreads each point over a disc, as a lens out of focus does.",
    .parameter_names = {"radius", "edge_sigma"},
    .parameters = {{3, 0.1}, {4, 0.5}, {6, 0.5}, {8, 0.5}, {10, 0.5}},
    .apply = apply,
};
