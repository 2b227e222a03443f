/* Each pixel is fetched from a place shifted by smoothed uniform noise.
 *
 * The smoothing grows with the image, and so would its cost for each pixel. Along a side of 800
 * pixels or more the noise is therefore drawn on a coarser grid, with the variance that the mean of
 * a cell's pixels has, and interpolated. The shifts keep their size and their smoothness. */
#include <math.h>

#include "core/images/noise.h"
#include "core/images/row_cache.h"
#include "core/images/transform.h"

#define SHIFT_PER_HEIGHT 0.005
#define SIGMA_PER_SIDE 0.01

enum {
    SIDE_PER_SPACING = 400, /* leaves at least four grid points to a sigma */
    AXES = 2
};

/* Shifts along x and y, as two channels. */
struct shift_noise_stage {
    struct row_stage rows;
    uint64_t seed;
    float reach;
    uint16_t *draws;
};

struct shift_field {
    struct row_cache cache;
    int spacing_x;
    int spacing_y;
};

static void read_shift_noise(struct row_stage *rows, int y, float *values)
{
    const struct shift_noise_stage *noise = (struct shift_noise_stage *)rows;
    float reach = noise->reach;
    noise_row(noise->seed, y, noise->draws, stage_row_size(rows));
    for (size_t i = 0; i < stage_row_size(rows); i++) {
        values[i] = (((float)noise->draws[i] + 0.5F) * (2.0F / NOISE_DRAWS) - 1) * reach;
    }
}

static inline float mix(float from, float to, float weight)
{
    return from + weight * (to - from);
}

static void read_shifts(struct shift_field *field, int y, int width, float *shifts)
{
    const float *upper = row_cache_get(&field->cache, y / field->spacing_y);
    const float *lower = row_cache_get(&field->cache, y / field->spacing_y + 1);
    float down = (float)(y % field->spacing_y) / (float)field->spacing_y;
    float step = 1 / (float)field->spacing_x;
    for (int x = 0; x < width; upper += AXES, lower += AXES) {
        for (int within = 0; within < field->spacing_x && x < width; within++, x++) {
            for (int axis = 0; axis < AXES; axis++) {
                *shifts++ =
                    mix(mix(upper[axis], lower[axis], down),
                        mix(upper[AXES + axis], lower[AXES + axis], down), (float)within * step);
            }
        }
    }
}

/* The two pixels on either side of a place. */
struct neighbour_pixels {
    int before;
    int after;
    float weight; /* of `after` */
};

static inline struct neighbour_pixels neighbours_of(float place, int count)
{
    int before = (int)place - (place < 0);
    struct neighbour_pixels pair = {before, before + 1, place - (float)before};
    if (before < 0 || pair.after >= count) {
        pair.before = border_index(BORDER_REFLECT, before, count);
        pair.after = border_index(BORDER_REFLECT, before + 1, count);
    }
    return pair;
}

static void warp_row(const struct image *image, int y, const float *shifts, uint8_t *restrict to)
{
    for (int x = 0; x < image->width; x++, shifts += AXES) {
        struct neighbour_pixels across = neighbours_of((float)x + shifts[0], image->width);
        struct neighbour_pixels down = neighbours_of((float)y + shifts[1], image->height);
        const uint8_t *upper = image_row(image, down.before);
        const uint8_t *lower = image_row(image, down.after);
        for (int channel = 0; channel < IMAGE_CHANNELS; channel++) {
            int left = across.before * IMAGE_CHANNELS + channel;
            int right = across.after * IMAGE_CHANNELS + channel;
            *to++ = image_level(mix(mix(upper[left], upper[right], across.weight),
                                    mix(lower[left], lower[right], across.weight), down.weight));
        }
    }
}

static int spacing_of(int side)
{
    return side > SIDE_PER_SPACING ? side / SIDE_PER_SPACING : 1;
}

static bool apply(const struct transform_call *call)
{
    struct arena *arena = call->scratch;
    const struct image *image = call->in;
    int spacing_x = spacing_of(image->width);
    int spacing_y = spacing_of(image->height);
    double reach = call->parameters[0] * SHIFT_PER_HEIGHT * image->height;
    struct shift_noise_stage noise = {
        .rows = {(image->width - 1) / spacing_x + 1, (image->height - 1) / spacing_y + 1, AXES,
                 read_shift_noise},
        .seed = call->seed,
        .reach = (float)(reach / sqrt(spacing_x * spacing_y)),
        .draws = noise_row_create(arena, AXES * (size_t)image->width),
    };
    struct row_stage *smooth =
        stage_gaussian(arena, &noise.rows, SIGMA_PER_SIDE * image->width / spacing_x,
                       SIGMA_PER_SIDE * image->height / spacing_y, 3, BORDER_REFLECT);
    struct shift_field field = {
        {.source = smooth, .border = BORDER_NEAREST, .margin = 1, .span = 2}, spacing_x, spacing_y};
    float *shifts = ARENA_NEW(arena, float, AXES *(size_t)image->width);
    if (!noise.draws || !smooth || !shifts || !row_cache_open(arena, &field.cache)) {
        return false;
    }
    for (int y = 0; y < image->height; y++) {
        read_shifts(&field, y, image->width, shifts);
        warp_row(image, y, shifts, image_row(call->out, y));
    }
    return true;
}

const struct transform transform_elastic_transform = {
    .name = "elastic_transform",
    .group = "digital",
    .description = "Stretches and squeezes small regions, as rippled glass or hot air does.",
    .is_random = true,
    .parameter_names = {"gain"},
    .parameters = {{12.5}, {16.25}, {21.25}, {25}, {30}},
    .apply = apply,
};
