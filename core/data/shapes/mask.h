/* Masks as runs of pixels, counted down each column in turn, as COCO does. No bitmap is ever made.
 */
#pragma once

#include "core/data/shapes/shape.h"

enum {
    MASK_SIDE_LIMIT = 1000000,
    MASK_EDGE_LIMIT = 1 << 24 /* twice the runs of set pixels */
};

#define MASK_PIXEL_LIMIT 4e9

/* Sets the size of a mask's image, which must be whole numbers within the limits. */
bool mask_set_size(struct shape *mask, double width, double height, struct error *error);

/* For a mask that has its size and compressed text: checks the runs, and sets its bounds and area.
 */
bool mask_measure_text(struct shape *mask, struct error *error);

/* The same from a list of run lengths, which starts with a run of clear pixels. `edges` has room
 * for as many numbers, and becomes the mask's data. */
bool mask_from_lengths(struct shape *mask, const double *lengths, size_t count, uint32_t *edges,
                       struct error *error);

/* Turns a shape's polygons into the edges of their union, with pycocotools' very pixels. */
bool mask_fill_polygons(struct shape *mask, struct shape_frame *frame, struct error *error);

/* Adds "polygons": the mask's outlines on a coarse grid. */
size_t mask_draw(const struct shape *mask, double steps, json_t **drawing);

/* Reads the runs of set pixels from either form of a mask. */
struct mask_reader {
    const unsigned char *text, *text_end;
    const uint32_t *edge, *edge_end;
    int64_t lengths[2]; /* the last clear and set runs */
    size_t index;       /* of the next set run */
    int64_t start, end; /* of the current one */
};

static inline struct mask_reader mask_reader_of(const struct shape *mask)
{
    if (mask->form == FORM_EDGES) {
        return (struct mask_reader){.edge = mask->data,
                                    .edge_end = (const uint32_t *)mask->data + mask->count};
    }
    return (struct mask_reader){.text = mask->data,
                                .text_end = (const unsigned char *)mask->data + mask->count};
}

/* Each byte, less '0', holds five bits of a signed number, lowest first, and a sixth that says that
 * more follow. The text must be valid. */
static inline int64_t mask_text_number(const unsigned char **text)
{
    uint64_t value = 0, sign;
    unsigned shift = 0, byte;
    do {
        byte = *(*text)++ - '0';
        value |= (uint64_t)(byte & 31) << shift;
        shift += 5;
    } while (byte & 32);
    sign = UINT64_C(1) << (shift - 1);
    return (int64_t)((value ^ sign) - sign);
}

/* From the fourth length on, the text gives the change from the last run of the same colour. */
static inline bool mask_reader_next(struct mask_reader *reader)
{
    if (reader->edge != reader->edge_end) {
        reader->start = *reader->edge++;
        reader->end = *reader->edge++;
        return true;
    }
    if (reader->text == reader->text_end) {
        return false;
    }
    reader->lengths[0] =
        mask_text_number(&reader->text) + (reader->index++ > 1 ? reader->lengths[0] : 0);
    reader->start = reader->end += reader->lengths[0];
    if (reader->text == reader->text_end) {
        return false;
    }
    reader->lengths[1] += mask_text_number(&reader->text);
    reader->end += reader->lengths[1];
    return true;
}
