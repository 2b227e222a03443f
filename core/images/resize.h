/* Resizes images, pixel for pixel as Pillow or OpenCV does. Each function makes `out` in the arena,
 * and returns false when memory is short. */
#pragma once

#include "core/images/image.h"

enum resize_filter {
    RESIZE_BOX,
    RESIZE_BILINEAR /* widened when shrinking, so that it does not alias */
};

/* Pillow's Image.resize(). */
bool image_resize(struct arena *arena, const struct image *in, int width, int height,
                  enum resize_filter filter, struct image *out);

/* OpenCV's resize() with INTER_LINEAR. It reads only the four nearest pixels, so it keeps noise
 * that Pillow's filter would average away. */
bool image_resize_linear(struct arena *arena, const struct image *in, int width, int height,
                         struct image *out);
