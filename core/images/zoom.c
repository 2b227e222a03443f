/* The reference's zoom: a centred crop of ceil(side / zoom), stretched corner to corner over
 * round(crop * zoom) pixels, of which the first `side` are kept. */
#include <math.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/images/window.h"

/* A place between source pixels `index` and `index` + 1. */
struct between {
    int index;
    float share; /* of the second */
};

struct zoom {
    struct rows rows;
    struct window window;
    const struct between *columns;
    const struct between *lines;
    float *blend; /* two source rows, mixed */
};

/* All of a pixel's channels at once, and whatever follows them. */
typedef float quad __attribute__((vector_size(4 * sizeof(float))));

static const struct between *map_axis(struct arena *arena, int side, double zoom)
{
    struct between *places = ARENA_NEW(arena, struct between, (size_t)side);
    int crop = (int)ceil(side / zoom);
    int first = (side - crop) / 2;
    double stretched = nearbyint(crop * zoom);
    double step = stretched > 1 ? (crop - 1) / (stretched - 1) : 0;
    for (int i = 0; places && i < side; i++) {
        double place = i * step;
        places[i] = (struct between){first + (int)place, (float)(place - (int)place)};
    }
    return places;
}

VECTORISED static void mix_rows(const float *upper, const float *lower, float share, size_t count,
                                float *restrict mixed)
{
    for (size_t i = 0; i < count; i++) {
        mixed[i] = upper[i] + share * (lower[i] - upper[i]);
    }
}

static inline quad sample(const float *blend, int channels, struct between place)
{
    quad left;
    quad right;
    memcpy(&left, blend + place.index * channels, sizeof left);
    memcpy(&right, blend + (place.index + 1) * channels, sizeof right);
    return left + place.share * (right - left);
}

VECTORISED static void stretch_row(const struct zoom *zoom, float *restrict values)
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

static void read_zoomed(struct rows *rows, int y, float *values)
{
    struct zoom *zoom = (struct zoom *)rows;
    struct between line = zoom->lines[y];
    const float *upper = window_row(&zoom->window, line.index);
    const float *lower = window_row(&zoom->window, line.index + 1);
    mix_rows(upper, lower, line.share, rows_size(rows) + (size_t)rows->channels, zoom->blend);
    stretch_row(zoom, values);
}

struct rows *rows_zoom(struct arena *arena, struct rows *source, double zoom)
{
    struct zoom *stage = source ? ARENA_NEW(arena, struct zoom, 1) : NULL;
    if (!stage) {
        return NULL;
    }
    *stage = (struct zoom){
        .rows = {source->width, source->height, source->channels, read_zoomed},
        .window = {.source = source, .border = BORDER_NEAREST, .margin = 1, .span = 2},
        .columns = map_axis(arena, source->width, zoom),
        .lines = map_axis(arena, source->height, zoom),
        .blend = ARENA_NEW(arena, float, rows_size(source) + WINDOW_OVERREAD),
    };
    bool ready =
        stage->columns && stage->lines && stage->blend && window_open(arena, &stage->window);
    return ready ? &stage->rows : NULL;
}
