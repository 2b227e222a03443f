/* Keypoints, compared by COCO's object keypoint similarity (cocodataset.org/#keypoints-eval): the
 * mean over the labelled points of exp(-distance^2 / (2 area (2 sigma)^2)). */
#include <float.h>

#include "core/base/hash.h"
#include "core/data/boxes.h"

/* Without a labelled point, an object has no points at all. */
static bool prepare(struct shape *shape, struct box *box, struct shape_frame *frame,
                    struct error *error)
{
    if (shape->count != frame->point_count && !(frame->is_object && shape->count == 0)) {
        return FAIL(error, "%s has %u keypoints, but the truth's objects have %zu",
                    frame->is_object ? "an object" : "a detection", shape->count,
                    frame->point_count);
    }
    shape->bounds = shape->count ? corners_around(shape->data, shape->count) : box_corners(box);
    shape->area = frame->is_object ? box_area(box) : corners_area(shape->bounds);
    return true;
}

/* An object without labelled points is taken to be anywhere in three times its box. */
static struct corners excused_region(const struct box *box)
{
    return (struct corners){box->x - box->width, box->y - box->height, box->x + 2 * box->width,
                            box->y + 2 * box->height};
}

/* A mean reaches the least similarity only if some point does. */
static struct corners reach(const struct shape *object, const struct box *box,
                            const struct overlap_settings *settings)
{
    double sigma = 0;
    for (size_t i = 0; settings->sigmas[i] > 0; i++) {
        sigma = MAX(sigma, settings->sigmas[i]);
    }
    const double rounding = 1e-6;
    double radius =
        2 * sigma * sqrt(2 * (box->area + DBL_EPSILON) * (rounding - log(settings->least))) +
        rounding;
    struct corners near = object->count ? object->bounds : excused_region(box);
    return (struct corners){near.left - radius, near.top - radius, near.right + radius,
                            near.bottom + radius};
}

static double overlap(const struct shape *detection, const struct shape *object,
                      const struct box *box, const struct overlap_settings *settings)
{
    const double negligible = 40; /* exp(-40) is below the precision of any sum that counts */
    const double *found = detection->data, *truth = object->data;
    struct corners region = excused_region(box);
    double total = 0, labelled = 0;
    for (size_t i = 0; i < detection->count; i++) {
        double x = found[2 * i], y = found[2 * i + 1];
        if (object->count && isnan(truth[2 * i])) {
            continue;
        }
        double dx =
            object->count ? x - truth[2 * i] : MAX(0, region.left - x) + MAX(0, x - region.right);
        double dy = object->count ? y - truth[2 * i + 1]
                                  : MAX(0, region.top - y) + MAX(0, y - region.bottom);
        double spread = 2 * settings->sigmas[i];
        double exponent = (dx * dx + dy * dy) / (spread * spread) / (box->area + DBL_EPSILON) / 2;
        total += exponent < negligible ? exp(-exponent) : 0;
        labelled++;
    }
    return labelled > 0 ? total / labelled : 0;
}

/* The area scales the similarity, so it is part of the truth. */
static uint64_t hash(const struct shape *object, const struct box *box, double steps)
{
    const double *points = object->data;
    double region[] = {box->x, box->y, box->width, box->height, sqrt(box->area), box->ignored};
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(region); i++) {
        total = hash_number(shape_round(region[i], steps), total);
    }
    for (size_t i = 0; i < 2 * (size_t)object->count; i++) {
        total = hash_number(isnan(points[i]) ? INFINITY : shape_round(points[i], steps), total);
    }
    return total;
}

static size_t draw(const struct shape *shape, double steps, json_t **drawing)
{
    enum {
        DRAWN_KEYPOINT_LIMIT = 200
    };
    const double *points = shape->data;
    size_t count = MIN(shape->count, DRAWN_KEYPOINT_LIMIT);
    json_t *triples = json_array();
    for (const double *point = points; point < points + 2 * count; point += 2) {
        bool is_labelled = !isnan(point[0]);
        json_push(&triples, shape_coordinate(is_labelled ? point[0] : 0, steps));
        json_push(&triples, shape_coordinate(is_labelled ? point[1] : 0, steps));
        json_push(&triples, json_integer(is_labelled ? 2 : 0));
    }
    json_put(drawing, "keypoints", triples);
    return count;
}

const struct shape_kind keypoints_kind = {
    .field = "keypoints",
    .measure = "OKS",
    .needs_pixels = true,
    .prepare = prepare,
    .reach = reach,
    .overlap = overlap,
    .hash = hash,
    .draw = draw,
};
