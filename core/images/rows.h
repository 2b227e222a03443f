/* Pictures of floats, computed a row at a time. A stage pulls rows from the one before it and keeps
 * only those that it still needs, so a chain of stages stays in the cache at any image size.
 *
 * Stages live in an arena. Each returns NULL if memory is short or its source is NULL. */
#pragma once

#include "core/images/image.h"

struct rows {
    int width;
    int height;
    int channels;
    /* Writes rows_size() values. Any order works; top to bottom is fastest. */
    void (*read)(struct rows *rows, int y, float *values);
};

static inline size_t rows_size(const struct rows *rows)
{
    return (size_t)rows->width * (size_t)rows->channels;
}

/* Levels from 0 to 255. */
struct rows *rows_of_image(struct arena *arena, const struct image *image);

/* Stores every row as 8-bit levels, with no padding. False if `rows` is NULL or memory is short. */
bool rows_store(struct arena *arena, struct rows *rows, uint8_t *levels);

void rows_to_levels(const float *values, size_t count, uint8_t *levels);

/* The middle of the source, enlarged to its full size by linear interpolation. */
struct rows *rows_zoom(struct arena *arena, struct rows *source, double zoom);

/* What lies beyond the edge of a b c. */
enum border {
    BORDER_NEAREST, /* a a | a b c */
    BORDER_REFLECT, /* b a | a b c */
    BORDER_MIRROR   /* c b | a b c */
};

/* Where `index` falls among `count` places. */
int border_index(enum border border, int index, int count);

struct tap {
    int dx;
    int dy;
    float weight;
};

/* Each value becomes the weighted sum of those at the taps' offsets. The taps are borrowed. */
struct rows *rows_filter(struct arena *arena, struct rows *source, const struct tap *taps,
                         size_t tap_count, enum border border);

/* A Gaussian blur, cut off at `reach` deviations. */
struct rows *rows_gaussian(struct arena *arena, struct rows *source, double sigma_x, double sigma_y,
                           double reach, enum border border);

/* A one-sided Gaussian streak, 2 * radius + 1 pixels long. */
struct rows *rows_streak(struct arena *arena, struct rows *source, int radius, double sigma,
                         double degrees);
