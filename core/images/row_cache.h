/* Caches the latest rows of a row stage, each padded on both sides, for filters that read
 * neighbouring pixels. */
#pragma once

#include "core/images/row_stage.h"

enum {
    ROW_CACHE_OVERREAD = 64 /* values that may be read past a row's right margin */
};

struct row_cache {
    struct row_stage *source;
    enum border_mode border;
    int margin; /* pixels added to each side */
    int span;   /* this many consecutive rows stay valid together */
    size_t stride;
    float *values;
    int *held; /* for each slot, its row + 1 */
};

/* The caller sets the first four fields. False when memory is short. */
bool row_cache_open(struct arena *arena, struct row_cache *cache);

/* Row `y`, which may lie beyond the edge, from its pixel 0. */
const float *row_cache_get(struct row_cache *cache, int y);
