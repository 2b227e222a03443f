#include "core/images/window.h"

bool window_open(struct arena *arena, struct window *window)
{
    const struct rows *source = window->source;
    window->stride = (size_t)(source->width + 2 * window->margin) * (size_t)source->channels;
    window->values =
        ARENA_NEW(arena, float, window->stride *(size_t)window->span + WINDOW_OVERREAD);
    window->held = ARENA_NEW(arena, int, (size_t)window->span);
    return window->values && window->held;
}

static void extend(const struct window *window, float *row, int x)
{
    int channels = window->source->channels;
    int from = border_index(window->border, x, window->source->width);
    for (int channel = 0; channel < channels; channel++) {
        row[x * channels + channel] = row[from * channels + channel];
    }
}

const float *window_row(struct window *window, int y)
{
    struct rows *source = window->source;
    y = border_index(window->border, y, source->height);
    int slot = y % window->span;
    float *row = window->values + (size_t)slot * window->stride + window->margin * source->channels;
    if (window->held[slot] != y + 1) {
        window->held[slot] = y + 1;
        source->read(source, y, row);
        for (int step = 1; step <= window->margin; step++) {
            extend(window, row, -step);
            extend(window, row, source->width - 1 + step);
        }
    }
    return row;
}
