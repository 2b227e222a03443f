/* Masks as runs of pixels, counted down each column in turn, as COCO does. No bitmap is ever made.
 */
#pragma once

#include "core/data/shapes/shape.h"

enum {
    MASK_TEXT_PADDING = 16, /* bytes that must be readable after a compressed text */
    MASK_SIDE_LIMIT = 1000000,
    MASK_EDGE_LIMIT = 1 << 24 /* twice the runs of set pixels */
};

#define MASK_PIXEL_LIMIT 2e9

/* Sets the size of a mask's image, which must be whole numbers within the limits. */
bool mask_set_size(struct shape *mask, double width, double height, struct error *error);

/* For a mask that has its size and compressed text: checks the runs, and sets its bounds and area.
 */
bool mask_measure_text(struct shape *mask, struct error *error);

/* The same from a list of run lengths, which starts with a run of clear pixels. `edges` has room
 * for as many numbers, and becomes the mask's data. */
bool mask_from_lengths(struct shape *mask, const double *lengths, size_t count, uint32_t *edges,
                       struct error *error);

/* Turns a shape's polygons into the edges of their union, with exactly pycocotools' pixels. */
bool mask_fill_polygons(struct shape *mask, struct shape_frame *frame, struct error *error);

/* Adds "polygons": the mask's outlines on a coarse grid. */
size_t mask_draw(const struct shape *mask, double steps, json_t **drawing);

enum {
    MASK_BLOCK_BYTES = 512 /* of text that are decoded at once */
};

/* Reads the edges of either form of a mask, a block at a time. Start with mask_reader_start(). */
struct mask_reader {
    const struct shape *mask;
    size_t offset; /* in the mask's data */

    uint32_t clear, set; /* the last lengths of each colour */
    uint32_t position;
    bool is_invalid;
    bool has_waiting; /* a clear run's number, whose set run is in the next block */
    uint32_t waiting;
    uint32_t edges[MASK_BLOCK_BYTES + 2];
};

void mask_reader_start(struct mask_reader *reader, const struct shape *mask);

/* Points `*edges` at the next starts and ends of runs. Returns their number, or 0 at the end. */
size_t mask_reader_next(struct mask_reader *reader, const uint32_t **edges);

/* After the last block of a text: how many pixels its runs cover, or -1 if it is not valid. */
int64_t mask_reader_pixels(const struct mask_reader *reader);
