/* The reference's zoom: a centred crop of ceil(side / zoom), stretched corner to corner over
 * round(crop * zoom) pixels, of which the first `side` are kept. */
#include <math.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/images/row_cache.h"

/* A place between source pixels `index` and `index` + 1. */
struct zoom_sample {
    int index;
    float weight; /* of the second */
};

struct zoom_stage {
    struct row_stage rows;
    struct row_cache cache;
    const struct zoom_sample *columns;
    const struct zoom_sample *lines;
    float *blend; /* two source rows, mixed */
};

/* All of a pixel's channels at once, and whatever follows them. */
typedef float quad __attribute__((vector_size(4 * sizeof(float))));

static const struct zoom_sample *map_axis(struct arena *arena, int side, double zoom)
{
    struct zoom_sample *places = ARENA_NEW(arena, struct zoom_sample, (size_t)side);
    int crop = (int)ceil(side / zoom);
    int first = (side - crop) / 2;
    double stretched = nearbyint(crop * zoom);
    double step = stretched > 1 ? (crop - 1) / (stretched - 1) : 0;
    for (int i = 0; places && i < side; i++) {
        double place = i * step;
        places[i] = (struct zoom_sample){first + (int)place, (float)(place - (int)place)};
    }
    return places;
}

VECTORISED static void mix_rows(const float *upper, const float *lower, float weight, size_t count,
                                float *restrict mixed)
{
    for (size_t i = 0; i < count; i++) {
        mixed[i] = upper[i] + weight * (lower[i] - upper[i]);
    }
}

static inline quad sample(const float *blend, int channels, struct zoom_sample place)
{
    quad left;
    quad right;
    memcpy(&left, blend + place.index * channels, sizeof left);
    memcpy(&right, blend + (place.index + 1) * channels, sizeof right);
    return left + place.weight * (right - left);
}

VECTORISED static void stretch_row(const struct zoom_stage *zoom, float *restrict values)
{
    int channels = zoom->rows.channels;
    int width = zoom->rows.width;
    int x = 0;
    /* A whole quad spills into the next pixels, which are written after it. */
    for (; x + 4 <= width; x++) {
        quad pixel = sample(zoom->blend, channels, zoom->columns[x]);
        memcpy(values + x * channels, &pixel, sizeof pixel);
    }
    for (; x < width; x++) {
        quad pixel = sample(zoom->blend, channels, zoom->columns[x]);
        memcpy(values + x * channels, &pixel, (size_t)channels * sizeof(float));
    }
}

static void read_zoomed(struct row_stage *rows, int y, float *values)
{
    struct zoom_stage *zoom = (struct zoom_stage *)rows;
    struct zoom_sample line = zoom->lines[y];
    const float *upper = row_cache_get(&zoom->cache, line.index);
    const float *lower = row_cache_get(&zoom->cache, line.index + 1);
    mix_rows(upper, lower, line.weight, stage_row_size(rows) + (size_t)rows->channels, zoom->blend);
    stretch_row(zoom, values);
}

struct row_stage *stage_zoom(struct arena *arena, struct row_stage *source, double zoom)
{
    struct zoom_stage *stage = source ? ARENA_NEW(arena, struct zoom_stage, 1) : NULL;
    if (!stage) {
        return NULL;
    }
    *stage = (struct zoom_stage){
        .rows = {source->width, source->height, source->channels, read_zoomed},
        .cache = {.source = source, .border = BORDER_NEAREST, .margin = 1, .span = 2},
        .columns = map_axis(arena, source->width, zoom),
        .lines = map_axis(arena, source->height, zoom),
        .blend = ARENA_NEW(arena, float, stage_row_size(source) + ROW_CACHE_OVERREAD),
    };
    bool ready =
        stage->columns && stage->lines && stage->blend && row_cache_open(arena, &stage->cache);
    return ready ? &stage->rows : NULL;
}
