/* An RGB image in memory, and the limits on its size. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

#include "core/base/arena.h"

enum {
    IMAGE_CHANNELS = 3,
    IMAGE_BYTE_LIMIT = 128 << 20, /* of a file */
    IMAGE_PIXEL_LIMIT = 64000000, /* width times height */
    IMAGE_SIDE_LIMIT = 16384
};

/* 8-bit RGB, upright, row after row with no padding. */
struct image {
    int width;
    int height;
    uint8_t *pixels;
};

static inline size_t image_row_size(const struct image *image)
{
    return (size_t)image->width * IMAGE_CHANNELS;
}

static inline size_t image_size(const struct image *image)
{
    return image_row_size(image) * (size_t)image->height;
}

static inline uint8_t *image_row(const struct image *image, int y)
{
    return image->pixels + image_row_size(image) * (size_t)y;
}

/* A black image. False when memory is short. */
static inline bool image_create(struct arena *arena, int width, int height, struct image *image)
{
    *image = (struct image){.width = width, .height = height};
    image->pixels = ARENA_NEW(arena, uint8_t, image_size(image));
    return image->pixels != NULL;
}

/* Clips to 0..255 and truncates, as the reference does. The nudge keeps a level that rounding left
 * just under a whole number, as a blur does on a flat area, from dropping by one. */
static inline uint8_t image_level(float value)
{
    int level = (int)(value + 0x1p-9F);
    level = MAX(0, level);
    return (uint8_t)(MIN(UINT8_MAX, level));
}

static inline int image_clamp(int value, int least, int most)
{
    value = MAX(least, value);
    return MIN(most, value);
}
