/* A sequence as every tracking metric sees it: the boxes that the benchmark scores, reduced to
 * which tracks overlap in which frame. The cleaning is that of TrackEval's MotChallenge2DBox. */
#pragma once

#include "core/data/tracks.h"
#include "core/metrics/tracking/edges.h"

enum benchmark {
    BENCHMARK_MOT15,
    BENCHMARK_MOT16,
    BENCHMARK_MOT17,
    BENCHMARK_MOT20,
    BENCHMARK_AUTO
};

struct frame_overlaps {
    /* By row. Rows are true tracks, columns are predicted tracks and scores are IoUs above 0. */
    const struct edge *edges;
    uint32_t count;
    bool has_both_sides; /* some truth and some predictions are left after cleaning */
};

/* What is left of one side after cleaning. */
struct scored_boxes {
    size_t count;
    size_t track_count;
    uint32_t *per_track; /* may be 0 */
};

struct sequence_overlaps {
    struct frame_overlaps *frames; /* one for each frame of the truth, ascending */
    size_t frame_count;
    struct scored_boxes truth;
    struct scored_boxes predictions;
    size_t dropped_for_class; /* true boxes that are flagged to be scored but not pedestrians */
};

/* `benchmark` is not BENCHMARK_AUTO. `frame_offset` is added to the predictions' frames. */
bool overlaps_find(const struct context *context, const struct track_boxes *truth,
                   const struct track_boxes *predictions, enum benchmark benchmark,
                   int64_t frame_offset, struct sequence_overlaps *overlaps, struct error *error);
