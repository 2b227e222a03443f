/* A pipeline of float images that are computed one row at a time. A stage pulls rows from the stage
 * before it and keeps only those that it still needs, so the pipeline fits the CPU's cache at any
 * image size.
 *
 * Stages live in an arena. Each constructor returns NULL if memory is short or its source is NULL.
 */
#pragma once

#include "core/images/image.h"

struct row_stage {
    int width;
    int height;
    int channels;
    /* Writes stage_row_size() values. Any order works; top to bottom is fastest. */
    void (*read)(struct row_stage *rows, int y, float *values);
};

static inline size_t stage_row_size(const struct row_stage *rows)
{
    return (size_t)rows->width * (size_t)rows->channels;
}

/* Levels from 0 to 255. */
struct row_stage *stage_of_image(struct arena *arena, const struct image *image);

/* Stores every row as 8-bit levels, with no padding. False if `rows` is NULL or memory is short. */
bool stage_store(struct arena *arena, struct row_stage *rows, uint8_t *levels);

void rows_to_levels(const float *values, size_t count, uint8_t *levels);

/* The middle of the source, enlarged to its full size by linear interpolation. */
struct row_stage *stage_zoom(struct arena *arena, struct row_stage *source, double zoom);

/* What lies beyond the edge of a b c. */
enum border_mode {
    BORDER_NEAREST, /* a a | a b c */
    BORDER_REFLECT, /* b a | a b c */
    BORDER_MIRROR   /* c b | a b c */
};

/* Where `index` falls among `count` places. */
int border_index(enum border_mode border, int index, int count);

struct filter_tap {
    int dx;
    int dy;
    float weight;
};

/* Each value becomes the weighted sum of those at the taps' offsets. The taps are borrowed. */
struct row_stage *stage_filter(struct arena *arena, struct row_stage *source,
                               const struct filter_tap *taps, size_t tap_count,
                               enum border_mode border);

/* A Gaussian blur, cut off at `reach` deviations. */
struct row_stage *stage_gaussian(struct arena *arena, struct row_stage *source, double sigma_x,
                                 double sigma_y, double reach, enum border_mode border);

/* A one-sided Gaussian streak, 2 * radius + 1 pixels long. */
struct row_stage *stage_streak(struct arena *arena, struct row_stage *source, int radius,
                               double sigma, double degrees);
