/* Finds the boxes of one frame that overlap, in time that grows with the pairs that share an
 * x range rather than with all pairs. */
#pragma once

#include "core/base/context.h"
#include "core/data/overlap.h"
#include "core/metrics/tracking/edges.h"

enum {
    SWEEP_OVERLAP_LIMIT = 1 << 25 /* in one frame: 5,792 boxes a side, all on one spot */
};

/* Boxes in the order of their left edges. */
struct sorted_boxes {
    const struct corners *boxes;
    size_t count;
};

/* Reused from frame to frame: `struct sweep sweep = {.context = context}`. */
struct sweep {
    const struct context *context;

    /* By row. Rows and columns are places in the two runs, and scores are IoUs above 0. */
    struct edge *overlaps;
    size_t count;
    size_t capacity;

    uint32_t *open; /* columns whose x range holds the sweep line */
    size_t open_count;
    size_t open_capacity;
    size_t opened;  /* columns whose left edge the line has passed */
    uint32_t *near; /* columns that meet the current row */
    size_t near_capacity;
};

bool sweep_frame(struct sweep *sweep, struct sorted_boxes rows, struct sorted_boxes columns,
                 struct error *error);
