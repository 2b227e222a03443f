/* What an object or detection has beyond its box: a mask, keypoints or an oriented box.
 *
 * Each kind of shape is one file that defines a `struct shape_kind`. Loading, matching, curves and
 * explanations know shapes only through it. */
#pragma once

#include <stdint.h>

#include "core/base/json.h"
#include "core/data/overlap.h"

struct box;

enum shape_form {
    /* `count` pairs of doubles, x and y. A pair of NaN is an unlabelled keypoint, or stands between
     * two polygons. */
    FORM_POINTS,
    FORM_RUN_TEXT, /* a mask as `count` bytes of COCO's compressed text */
    FORM_EDGES     /* a mask as `count` uint32_t: where each run of set pixels starts and ends */
};

struct shape {
    struct corners bounds;
    double area;
    const void *data;
    uint32_t count;
    uint32_t width, height; /* of a mask's image; 0 for points */
    uint8_t form;           /* an enum shape_form */
    bool has_box;           /* the input gave a box too; else the box is the one around the shape */
    bool has_area;          /* the input gave the object's area */
    bool is_concave;        /* a quadrilateral, at its first corner */
};

/* What a shape is prepared for. One thread uses it for shape after shape. */
struct shape_frame {
    struct arena *arena;
    double width, height; /* of the image; 0 if they are unknown */
    bool is_object;
    size_t point_count; /* of keypoints */

    struct arena *scratch;
    uint32_t *buffer;
    size_t buffer_capacity;
};

struct overlap_settings {
    double least;         /* above 0; a smaller overlap may be given as 0 */
    const double *sigmas; /* for each keypoint, and then a 0 */
};

struct shape_kind {
    const char *field;   /* its key in JSON */
    const char *measure; /* for the protocol, such as "mask IoU" */
    bool needs_pixels;   /* else its overlaps are the same in fractions of the image */
    /* Checks a shape whose points are on the final scale, and sets its `area`, and its `bounds`
     * unless they are those of its points. It may replace the shape's data, but not write to it. */
    bool (*prepare)(struct shape *shape, struct box *box, struct shape_frame *frame,
                    struct error *error);
    /* Optional; else the bounds. A detection that lies outside it overlaps the object too little.
     */
    struct corners (*reach)(const struct shape *object, const struct box *box,
                            const struct overlap_settings *settings);
    /* From 0 to 1. `box` is the object's. */
    double (*overlap)(const struct shape *detection, const struct shape *object,
                      const struct box *box, const struct overlap_settings *settings);
    /* For the truth's fingerprint, so it must never change. */
    uint64_t (*hash)(const struct shape *object, const struct box *box, double steps);
    /* Adds what a page needs to draw it, and returns the number of points that took. */
    size_t (*draw)(const struct shape *shape, double steps, json_t **drawing);
};

extern const struct shape_kind mask_kind, keypoints_kind, quad_kind;

/* The multiple of 1 / steps that is nearest to the value, counted in steps. */
static inline double shape_round(double value, double steps)
{
    return rint(value * steps) + 0.0;
}

/* A coordinate for a drawing, rounded to keep it short. */
static inline json_t *shape_coordinate(double value, double steps)
{
    return json_of_count(shape_round(value, steps) / steps);
}
