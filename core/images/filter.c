/* Convolution as a row stage, and the Gaussian and motion blurs that are built on it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/images/row_cache.h"

struct filter_stage {
    struct row_stage rows;
    struct row_cache cache;
    const struct filter_tap *taps;
    size_t tap_count;
    int top;              /* the least dy */
    const float **lines;  /* the window's rows, from `top` down */
    const float **starts; /* where each tap reads */
};

enum {
    BLOCK = ROW_CACHE_OVERREAD
};

/* A block's sums stay in registers while every tap is added. */
VECTORISED static void sum_taps(const struct filter_stage *filter, size_t count, float *values)
{
    for (size_t at = 0; at < count; at += BLOCK) {
        float sums[BLOCK] = {0};
        for (size_t tap = 0; tap < filter->tap_count; tap++) {
            const float *from = filter->starts[tap] + at;
            float weight = filter->taps[tap].weight;
#pragma GCC unroll 16
            for (size_t i = 0; i < BLOCK; i++) {
                sums[i] += weight * from[i];
            }
        }
        if (count - at >= BLOCK) {
            memcpy(values + at, sums, sizeof sums);
        } else {
            memcpy(values + at, sums, (count - at) * sizeof *sums);
        }
    }
}

static void read_filtered(struct row_stage *rows, int y, float *values)
{
    struct filter_stage *filter = (struct filter_stage *)rows;
    for (int line = 0; line < filter->cache.span; line++) {
        filter->lines[line] = row_cache_get(&filter->cache, y + filter->top + line);
    }
    for (size_t i = 0; i < filter->tap_count; i++) {
        const struct filter_tap *tap = &filter->taps[i];
        filter->starts[i] = filter->lines[tap->dy - filter->top] + tap->dx * rows->channels;
    }
    sum_taps(filter, stage_row_size(rows), values);
}

struct row_stage *stage_filter(struct arena *arena, struct row_stage *source,
                               const struct filter_tap *taps, size_t tap_count,
                               enum border_mode border)
{
    struct filter_stage *filter = source ? ARENA_NEW(arena, struct filter_stage, 1) : NULL;
    if (!filter) {
        return NULL;
    }
    int top = 0;
    int bottom = 0;
    int margin = 0;
    for (size_t i = 0; i < tap_count; i++) {
        top = MIN(taps[i].dy, top);
        bottom = MAX(taps[i].dy, bottom);
        margin = MAX(abs(taps[i].dx), margin);
    }
    int span = bottom - top + 1;
    *filter = (struct filter_stage){
        .rows = {source->width, source->height, source->channels, read_filtered},
        .cache = {.source = source, .border = border, .margin = margin, .span = span},
        .taps = taps,
        .tap_count = tap_count,
        .top = top,
        .lines = ARENA_NEW(arena, const float *, (size_t)span),
        .starts = ARENA_NEW(arena, const float *, tap_count),
    };
    bool ready = filter->lines && filter->starts && row_cache_open(arena, &filter->cache);
    return ready ? &filter->rows : NULL;
}

static double gaussian(int distance, double sigma)
{
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

/* A Gaussian over steps `first` to `last` along a direction, each at its nearest pixel. */
static struct row_stage *blur_along(struct arena *arena, struct row_stage *source, int first,
                                    int last, double sigma, double step_x, double step_y,
                                    enum border_mode border)
{
    size_t count = (size_t)(last - first) + 1;
    struct filter_tap *taps = ARENA_NEW(arena, struct filter_tap, count);
    if (!taps) {
        return NULL;
    }
    double total = 0;
    for (int step = first; step <= last; step++) {
        total += gaussian(step, sigma);
    }
    for (int step = first; step <= last; step++) {
        taps[step - first] =
            (struct filter_tap){(int)lround(step * step_x), (int)lround(step * step_y),
                                (float)(gaussian(step, sigma) / total)};
    }
    return stage_filter(arena, source, taps, count, border);
}

struct row_stage *stage_gaussian(struct arena *arena, struct row_stage *source, double sigma_x,
                                 double sigma_y, double reach, enum border_mode border)
{
    int across = (int)lround(reach * sigma_x);
    int down = (int)lround(reach * sigma_y);
    struct row_stage *level = blur_along(arena, source, -across, across, sigma_x, 1, 0, border);
    return blur_along(arena, level, -down, down, sigma_y, 0, 1, border);
}

struct row_stage *stage_streak(struct arena *arena, struct row_stage *source, int radius,
                               double sigma, double degrees)
{
    double angle = degrees * (M_PI / 180);
    return blur_along(arena, source, 0, 2 * radius, sigma, cos(angle), sin(angle), BORDER_NEAREST);
}
