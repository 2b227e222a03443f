/* Fog follows a diamond-square height map. The map wraps around, its side is the power of two that
 * covers the image, and the image lies in its top left corner.
 *
 * Each level doubles the one before. Only the coarse levels are made whole; finer ones are made
 * under the image alone, so the cost follows the image's area whatever its shape. The map's range,
 * which scales it to 0..1, is that of all that was made: the detail left out is under 0.5% of it.
 */
#include <math.h>
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/images/noise.h"
#include "core/images/transform.h"

enum {
    STRENGTH,
    DECAY
};

enum {
    WHOLE_SIDE_LIMIT = 512,
    MARGIN = 2, /* points kept around a level, so that the next needs no wrapping */
    NOISE_BITS = 21
};

/* Part of the map at one level of detail. */
struct fog_level {
    int side; /* of the whole map */
    int width;
    int height;
    ptrdiff_t stride;
    float *origin;
};

/* The noise of one doubling. Each cell has three new points, which share one random word. */
struct fog_noise {
    uint64_t seed;
    int wrap;
    float reach;
};

struct height_range {
    float least;
    float most;
};

static float *level_row(const struct fog_level *level, int y)
{
    return level->origin + y * level->stride;
}

static bool level_create(struct arena *arena, int side, int width, int height,
                         struct fog_level *level)
{
    /* Points come in pairs, so an odd size needs one more. */
    size_t stride = (size_t)width + 1 + 2 * MARGIN;
    float *values = ARENA_NEW(arena, float, stride *((size_t)height + 1 + 2 * MARGIN));
    if (!values) {
        return false;
    }
    *level =
        (struct fog_level){side, width, height, (ptrdiff_t)stride, values + MARGIN * (stride + 1)};
    return true;
}

static inline float fog_noise_at(struct fog_noise noise, int x, int y, int point)
{
    uint64_t word =
        noise_at(noise.seed, (uint64_t)(y & noise.wrap) << 32 | (uint64_t)(x & noise.wrap));
    int draw = (int)(word >> point * NOISE_BITS) & ((1 << NOISE_BITS) - 1);
    return ((float)draw * (2.0F / (1 << NOISE_BITS)) - 1) * noise.reach;
}

/* The square step: the centres of one row of cells. */
VECTORISED static void fill_centres(const struct fog_level *coarse, int y, int cells,
                                    struct fog_noise noise, float *restrict centres)
{
    const float *top = level_row(coarse, y);
    const float *bottom = level_row(coarse, y + 1);
    for (int x = -MARGIN; x <= cells; x++) {
        centres[x] =
            (top[x] + top[x + 1] + bottom[x] + bottom[x + 1]) / 4 + fog_noise_at(noise, x, y, 0);
    }
}

/* The diamond step: the cells' top and left edges, which complete two rows of the finer level. */
VECTORISED static void fill_edges(const struct fog_level *coarse, int y, int cells,
                                  struct fog_noise noise, const float *above, const float *centres,
                                  float *restrict even, float *restrict odd)
{
    const float *top = level_row(coarse, y);
    const float *bottom = level_row(coarse, y + 1);
    for (int x = -1; x <= cells; x++) {
        ptrdiff_t at = 2 * (ptrdiff_t)x;
        even[at] = top[x];
        even[at + 1] =
            (top[x] + top[x + 1] + above[x] + centres[x]) / 4 + fog_noise_at(noise, x, y, 1);
        odd[at] =
            (top[x] + bottom[x] + centres[x - 1] + centres[x]) / 4 + fog_noise_at(noise, x, y, 2);
        odd[at + 1] = centres[x];
    }
}

static bool refine(struct arena *arena, const struct fog_level *coarse, struct fog_noise noise,
                   const struct fog_level *fine)
{
    int cells = (fine->width + 1) / 2;
    size_t row_size = (size_t)cells + 2 * MARGIN;
    float *rows = ARENA_NEW(arena, float, 2 * row_size);
    if (!rows) {
        return false;
    }
    float *above = rows + MARGIN;
    float *centres = above + row_size;
    fill_centres(coarse, -MARGIN, cells, noise, above);
    for (int y = -1; y <= (fine->height + 1) / 2; y++) {
        fill_centres(coarse, y, cells, noise, centres);
        fill_edges(coarse, y, cells, noise, above, centres, level_row(fine, 2 * y),
                   level_row(fine, 2 * y + 1));
        float *spare = above;
        above = centres;
        centres = spare;
    }
    return true;
}

/* Column by column first, since compilers will not reorder a running minimum of floats. */
VECTORISED static void widen_columns(const float *row, int width, float *restrict least,
                                     float *restrict most)
{
    for (int x = 0; x < width; x++) {
        least[x] = MIN(row[x], least[x]);
        most[x] = MAX(row[x], most[x]);
    }
}

/* The map's corner is 0, so every range starts there. */
static bool widen_range(struct arena *arena, const struct fog_level *level,
                        struct height_range *range)
{
    float *least = ARENA_NEW(arena, float, 2 * (size_t)level->width);
    if (!least) {
        return false;
    }
    float *most = least + level->width;
    for (int y = 0; y < level->height; y++) {
        widen_columns(level_row(level, y), level->width, least, most);
    }
    for (int x = 0; x < level->width; x++) {
        range->least = fminf(range->least, least[x]);
        range->most = fmaxf(range->most, most[x]);
    }
    return true;
}

/* How many of a level's points are made along an axis on which the image has `pixels`. */
static int extent(int pixels, int side, int full_side)
{
    int spacing = full_side / side;
    return side <= WHOLE_SIDE_LIMIT ? side : (pixels + spacing - 1) / spacing;
}

static bool make_map(const struct transform_call *call, struct fog_level *map,
                     struct height_range *range)
{
    const struct image *image = call->in;
    int full_side = 2;
    while (full_side < image->width || full_side < image->height) {
        full_side *= 2;
    }
    if (!level_create(call->scratch, 1, 1, 1, map)) {
        return false;
    }
    struct random random = {call->seed};
    double roughness = 100;
    for (int side = 2; side <= full_side; side *= 2) {
        struct fog_level coarse = *map;
        struct fog_noise noise = {random_next(&random), coarse.side - 1,
                                  (float)(roughness * roughness)};
        if (!level_create(call->scratch, side, extent(image->width, side, full_side),
                          extent(image->height, side, full_side), map) ||
            !refine(call->scratch, &coarse, noise, map)) {
            return false;
        }
        bool sets_range = side == WHOLE_SIDE_LIMIT || side == full_side;
        if (sets_range && !widen_range(call->scratch, map, range)) {
            return false;
        }
        roughness /= call->parameters[DECAY];
    }
    return true;
}

VECTORISED static uint8_t brightest_level(const uint8_t *levels, size_t count)
{
    uint8_t brightest = 0;
    for (size_t i = 0; i < count; i++) {
        brightest = MAX(levels[i], brightest);
    }
    return brightest;
}

VECTORISED static void add_fog_to_row(const uint8_t *from, const float *heights, size_t width,
                                      float floor, float gain, float dimming, uint8_t *restrict to)
{
    for (size_t x = 0; x < width; x++) {
        float fog = (heights[x] - floor) * gain;
        to[3 * x] = image_level(((float)from[3 * x] + fog) * dimming);
        to[3 * x + 1] = image_level(((float)from[3 * x + 1] + fog) * dimming);
        to[3 * x + 2] = image_level(((float)from[3 * x + 2] + fog) * dimming);
    }
}

static bool apply(const struct transform_call *call)
{
    struct fog_level map;
    struct height_range range = {0, 0};
    if (!make_map(call, &map, &range)) {
        return false;
    }
    float strength = (float)(call->parameters[STRENGTH] * UINT8_MAX);
    float brightest = brightest_level(call->in->pixels, image_size(call->in));
    float gain = range.most > range.least ? strength / (range.most - range.least) : 0;
    for (int y = 0; y < call->in->height; y++) {
        add_fog_to_row(image_row(call->in, y), level_row(&map, y), (size_t)call->in->width,
                       range.least, gain, brightest / (brightest + strength),
                       image_row(call->out, y));
    }
    return true;
}

const struct transform transform_fog = {
    .name = "fog",
    .group = "weather",
    .description = "Veils the image with fractal clouds and lowers its contrast.",
    .is_random = true,
    .parameter_names = {"strength", "roughness_decay"},
    .parameters = {{1.5, 2}, {2, 2}, {2.5, 1.7}, {2.5, 1.5}, {3, 1.4}},
    .apply = apply,
};
