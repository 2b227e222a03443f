/* The latest rows read from a stage, each extended to both sides. */
#pragma once

#include "core/images/rows.h"

enum {
    WINDOW_OVERREAD = 64 /* values that may be read past a row's right margin */
};

struct window {
    struct rows *source;
    enum border border;
    int margin; /* pixels added to each side */
    int span;   /* this many consecutive rows stay valid together */
    size_t stride;
    float *values;
    int *held; /* for each slot, its row + 1 */
};

/* Takes the first four fields. False when memory is short. */
bool window_open(struct arena *arena, struct window *window);

/* Row `y`, which may lie beyond the edge, from its pixel 0. */
const float *window_row(struct window *window, int y);
