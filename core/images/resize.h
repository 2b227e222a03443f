/* Resampling with Pillow's conventions, which the benchmark and most training pipelines use. */
#pragma once

#include "core/images/image.h"

enum resize_filter {
    RESIZE_BOX,
    RESIZE_BILINEAR /* widened when shrinking, so that it does not alias */
};

/* Makes `out` in the arena. False when memory is short. */
bool image_resize(struct arena *arena, const struct image *in, int width, int height,
                  enum resize_filter filter, struct image *out);
