#include "core/base/cpu.h"
#include "core/images/rows.h"
#include "core/images/transform.h"

enum {
    ZOOMS, /* how many, from 1 upwards */
    STEP
};

/* The mean of the image and its zooms. */
struct mean {
    struct rows rows;
    struct rows **layers;
    size_t count;
    float *layer_values;
};

VECTORISED static void add_share(const float *from, float share, size_t size, float *restrict to)
{
    for (size_t i = 0; i < size; i++) {
        to[i] += share * from[i];
    }
}

static void read_mean(struct rows *rows, int y, float *values)
{
    const struct mean *mean = (struct mean *)rows;
    memset(values, 0, rows_size(rows) * sizeof *values);
    for (size_t i = 0; i < mean->count; i++) {
        mean->layers[i]->read(mean->layers[i], y, mean->layer_values);
        add_share(mean->layer_values, 1 / (float)mean->count, rows_size(rows), values);
    }
}

static bool apply(const struct transform_call *call)
{
    struct arena *arena = call->scratch;
    size_t zooms = (size_t)call->parameters[ZOOMS];
    /* The step as NumPy's arange rounds it, on which a crop's size can turn. */
    double step = (1 + call->parameters[STEP]) - 1;
    struct rows *source = rows_of_image(arena, call->in);
    struct mean mean = {
        .rows = {call->in->width, call->in->height, IMAGE_CHANNELS, read_mean},
        .layers = ARENA_NEW(arena, struct rows *, zooms + 1),
        .count = zooms + 1,
        .layer_values = ARENA_NEW(arena, float, image_row_size(call->in)),
    };
    if (!source || !mean.layers || !mean.layer_values) {
        return false;
    }
    mean.layers[zooms] = source;
    for (size_t i = 0; i < zooms; i++) {
        mean.layers[i] = i == 0 ? source : rows_zoom(arena, source, 1 + (double)i * step);
        if (!mean.layers[i]) {
            return false;
        }
    }
    return rows_store(arena, &mean.rows, call->out->pixels);
}

const struct transform transform_zoom_blur = {
    .name = "zoom_blur",
    .group = "blur",
    .description = "Averages ever closer views of the centre, as a camera rushing forward does.",
    .parameter_names = {"zooms", "step"},
    .parameters = {{12, 0.01}, {16, 0.01}, {11, 0.02}, {13, 0.02}, {11, 0.03}},
    .apply = apply,
};
