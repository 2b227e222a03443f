/* One MOTChallenge file: frame, id, left, top, width, height[, flag[, class[, ...]]]. */
#pragma once

#include "core/data/tracks.h"
#include "core/input/stream.h"

enum {
    MOT_BOX_FIELDS = 6 /* from frame to height */
};

bool mot_file_read(const struct context *context, struct stream *stream, bool is_truth,
                   struct track_boxes *boxes, struct error *error);
