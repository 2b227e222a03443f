/* Convolution, and the blurs made of it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/images/window.h"

struct filter {
    struct rows rows;
    struct window window;
    const struct tap *taps;
    size_t tap_count;
    int top;              /* the least dy */
    const float **lines;  /* the window's rows, from `top` down */
    const float **starts; /* where each tap reads */
};

enum {
    BLOCK = WINDOW_OVERREAD
};

/* A block's sums stay in registers while every tap is added. */
VECTORISED static void sum_taps(const struct filter *filter, size_t count, float *values)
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

static void read_filtered(struct rows *rows, int y, float *values)
{
    struct filter *filter = (struct filter *)rows;
    for (int line = 0; line < filter->window.span; line++) {
        filter->lines[line] = window_row(&filter->window, y + filter->top + line);
    }
    for (size_t i = 0; i < filter->tap_count; i++) {
        const struct tap *tap = &filter->taps[i];
        filter->starts[i] = filter->lines[tap->dy - filter->top] + tap->dx * rows->channels;
    }
    sum_taps(filter, rows_size(rows), values);
}

struct rows *rows_filter(struct arena *arena, struct rows *source, const struct tap *taps,
                         size_t tap_count, enum border border)
{
    struct filter *filter = source ? ARENA_NEW(arena, struct filter, 1) : NULL;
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
    *filter = (struct filter){
        .rows = {source->width, source->height, source->channels, read_filtered},
        .window = {.source = source, .border = border, .margin = margin, .span = span},
        .taps = taps,
        .tap_count = tap_count,
        .top = top,
        .lines = ARENA_NEW(arena, const float *, (size_t)span),
        .starts = ARENA_NEW(arena, const float *, tap_count),
    };
    bool ready = filter->lines && filter->starts && window_open(arena, &filter->window);
    return ready ? &filter->rows : NULL;
}

static double bell(int distance, double sigma)
{
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

/* A Gaussian over steps `first` to `last` along a direction, each at its nearest pixel. */
static struct rows *blur_along(struct arena *arena, struct rows *source, int first, int last,
                               double sigma, double step_x, double step_y, enum border border)
{
    size_t count = (size_t)(last - first) + 1;
    struct tap *taps = ARENA_NEW(arena, struct tap, count);
    if (!taps) {
        return NULL;
    }
    double total = 0;
    for (int step = first; step <= last; step++) {
        total += bell(step, sigma);
    }
    for (int step = first; step <= last; step++) {
        taps[step - first] = (struct tap){(int)lround(step * step_x), (int)lround(step * step_y),
                                          (float)(bell(step, sigma) / total)};
    }
    return rows_filter(arena, source, taps, count, border);
}

struct rows *rows_gaussian(struct arena *arena, struct rows *source, double sigma_x, double sigma_y,
                           double reach, enum border border)
{
    int across = (int)lround(reach * sigma_x);
    int down = (int)lround(reach * sigma_y);
    struct rows *level = blur_along(arena, source, -across, across, sigma_x, 1, 0, border);
    return blur_along(arena, level, -down, down, sigma_y, 0, 1, border);
}

struct rows *rows_streak(struct arena *arena, struct rows *source, int radius, double sigma,
                         double degrees)
{
    double angle = degrees * (M_PI / 180);
    return blur_along(arena, source, 0, 2 * radius, sigma, cos(angle), sin(angle), BORDER_NEAREST);
}
