/* Averages the image with zoomed copies of itself. */
#include "core/base/cpu.h"
#include "core/images/row_stage.h"
#include "core/images/transform.h"

enum {
    ZOOMS, /* how many, from 1 upwards */
    STEP
};

/* The mean of the image and its zooms. */
struct zoom_blur_stage {
    struct row_stage rows;
    struct row_stage **layers;
    size_t count;
    float *layer_values;
};

VECTORISED static void add_share(const float *from, float weight, size_t size, float *restrict to)
{
    for (size_t i = 0; i < size; i++) {
        to[i] += weight * from[i];
    }
}

static void read_mean(struct row_stage *rows, int y, float *values)
{
    const struct zoom_blur_stage *mean = (struct zoom_blur_stage *)rows;
    memset(values, 0, stage_row_size(rows) * sizeof *values);
    for (size_t i = 0; i < mean->count; i++) {
        mean->layers[i]->read(mean->layers[i], y, mean->layer_values);
        add_share(mean->layer_values, 1 / (float)mean->count, stage_row_size(rows), values);
    }
}

static bool apply(const struct transform_call *call)
{
    struct arena *arena = call->scratch;
    size_t zooms = (size_t)call->parameters[ZOOMS];
    /* The step as NumPy's arange rounds it, on which a crop's size can turn. */
    double step = (1 + call->parameters[STEP]) - 1;
    struct row_stage *source = stage_of_image(arena, call->in);
    struct zoom_blur_stage mean = {
        .rows = {call->in->width, call->in->height, IMAGE_CHANNELS, read_mean},
        .layers = ARENA_NEW(arena, struct row_stage *, zooms + 1),
        .count = zooms + 1,
        .layer_values = ARENA_NEW(arena, float, image_row_size(call->in)),
    };
    if (!source || !mean.layers || !mean.layer_values) {
        return false;
    }
    mean.layers[zooms] = source;
    for (size_t i = 0; i < zooms; i++) {
        mean.layers[i] = i == 0 ? source : stage_zoom(arena, source, 1 + (double)i * step);
        if (!mean.layers[i]) {
            return false;
        }
    }
    return stage_store(arena, &mean.rows, call->out->pixels);
}

const struct transform transform_zoom_blur = {
    .name = "zoom_blur",
    .group = "blur",
    .description = "Averages ever closer views of the centre, as a camera rushing forward does.",
    .parameter_names = {"zooms", "step"},
    .parameters = {{12, 0.01}, {16, 0.01}, {11, 0.02}, {13, 0.02}, {11, 0.03}},
    .apply = apply,
};
