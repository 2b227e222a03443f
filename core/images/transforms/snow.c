/* Flakes are the peaks of enlarged noise, streaked within 45 degrees of upright. They are laid
 * twice, once upside down, over a whitened image. */
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/images/noise.h"
#include "core/images/row_stage.h"
#include "core/images/transform.h"

enum {
    NOISE_MEAN,
    ZOOM,
    CUT_OFF,
    STREAK_RADIUS,
    STREAK_SIGMA,
    IMAGE_WEIGHT
};

#define NOISE_SIGMA 0.3

/* The stages work in levels, 0 to 255. */
struct snow_noise_stage {
    struct row_stage rows;
    uint64_t seed;
    float mean;
    const int16_t *offsets;
    uint16_t *draws;
};

struct snow_threshold_stage {
    struct row_stage rows;
    struct row_stage *source;
    float cut_off;
};

static void read_snow_noise(struct row_stage *rows, int y, float *values)
{
    const struct snow_noise_stage *speckle = (struct snow_noise_stage *)rows;
    noise_row(speckle->seed, y, speckle->draws, stage_row_size(rows));
    for (int x = 0; x < rows->width; x++) {
        /* The offsets are floors, half a level too low on average. */
        values[x] = speckle->mean + 0.5F + (float)speckle->offsets[speckle->draws[x]];
    }
}

static void read_peaks(struct row_stage *rows, int y, float *values)
{
    const struct snow_threshold_stage *peaks = (struct snow_threshold_stage *)rows;
    float cut_off = peaks->cut_off;
    peaks->source->read(peaks->source, y, values);
    for (int x = 0; x < rows->width; x++) {
        float value = MIN(values[x], UINT8_MAX);
        /* Half a level more makes the truncation of the streaks a rounding. */
        values[x] = (value < cut_off ? 0 : value) + 0.5F;
    }
}

static bool make_flakes(const struct transform_call *call, uint8_t *flakes)
{
    struct arena *arena = call->scratch;
    const double *parameters = call->parameters;
    int width = call->in->width;
    int height = call->in->height;
    struct random random = {call->seed};
    double degrees = -135 + 90 * random_uniform(&random);
    struct snow_noise_stage speckle = {
        .rows = {width, height, 1, read_snow_noise},
        .seed = random_next(&random),
        .mean = (float)(parameters[NOISE_MEAN] * UINT8_MAX),
        .offsets = noise_normal_table(arena, NOISE_SIGMA * UINT8_MAX),
        .draws = noise_row_create(arena, (size_t)width),
    };
    struct snow_threshold_stage peaks = {
        .rows = {width, height, 1, read_peaks},
        .source = stage_zoom(arena, &speckle.rows, parameters[ZOOM]),
        .cut_off = (float)(parameters[CUT_OFF] * UINT8_MAX),
    };
    struct row_stage *streaks = stage_streak(arena, &peaks.rows, (int)parameters[STREAK_RADIUS],
                                             parameters[STREAK_SIGMA], degrees);
    return speckle.offsets && speckle.draws && peaks.source && stage_store(arena, streaks, flakes);
}

static inline uint8_t cover(float level, float white, float kept, float snow)
{
    return image_level(kept * level + (1 - kept) * MAX(level, white) + snow);
}

VECTORISED static void lay_snow(const uint8_t *from, const uint8_t *flakes, size_t count,
                                float kept, uint8_t *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        float red = from[3 * i];
        float green = from[3 * i + 1];
        float blue = from[3 * i + 2];
        float white = (0.299F * red + 0.587F * green + 0.114F * blue) * 1.5F + 127.5F;
        float snow = (float)(flakes[i] + flakes[count - 1 - i]);
        to[3 * i] = cover(red, white, kept, snow);
        to[3 * i + 1] = cover(green, white, kept, snow);
        to[3 * i + 2] = cover(blue, white, kept, snow);
    }
}

static bool apply(const struct transform_call *call)
{
    size_t count = image_size(call->in) / IMAGE_CHANNELS;
    uint8_t *flakes = ARENA_NEW(call->scratch, uint8_t, count);
    if (!flakes || !make_flakes(call, flakes)) {
        return false;
    }
    lay_snow(call->in->pixels, flakes, count, (float)call->parameters[IMAGE_WEIGHT],
             call->out->pixels);
    return true;
}

const struct transform transform_snow = {
    .name = "snow",
    .group = "weather",
    .description = "Whitens the image and adds streaks of falling snow.",
    .is_random = true,
    .parameter_names = {"noise_mean", "zoom", "cut_off", "streak_radius", "streak_sigma",
                        "image_weight"},
    .parameters = {{0.1, 3, 0.5, 10, 4, 0.8},
                   {0.2, 2, 0.5, 12, 4, 0.7},
                   {0.55, 4, 0.9, 12, 8, 0.7},
                   {0.55, 4.5, 0.85, 12, 8, 0.65},
                   {0.55, 2.5, 0.85, 12, 12, 0.55}},
    .apply = apply,
};
