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
    shape->bounds = shape->count ? shape->bounds : box_corners(box);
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

/* The squared distance of a detection's point from the object's. NaN if that is not labelled. */
static inline double distance_of(const double *point, const struct shape *object,
                                 struct corners region, size_t i)
{
    const double *truth = object->data;
    double dx =
        point[0] - (object->count ? truth[2 * i] : MIN(MAX(point[0], region.left), region.right));
    double dy = point[1] -
                (object->count ? truth[2 * i + 1] : MIN(MAX(point[1], region.top), region.bottom));
    return dx * dx + dy * dy;
}

/* Most pairs are far apart. That shows without exp(), since a point adds at most 1, and under 1/4
 * once its exponent is past 1.4. */
static bool may_reach(const struct shape *detection, const struct shape *object,
                      const struct box *box, const struct overlap_settings *settings)
{
    const double *found = detection->data;
    struct corners region = excused_region(box);
    double scale = 1.4 * 8 * (box->area + DBL_EPSILON);
    size_t near = 0, far = 0;
    for (size_t i = 0; i < detection->count; i++) {
        double distance = distance_of(&found[2 * i], object, region, i),
               limit = scale * settings->sigmas[i] * settings->sigmas[i];
        near += distance <= limit;
        far += distance > limit;
    }
    return (double)near + (double)far / 4 >= settings->least * (double)(near + far);
}

static double overlap(const struct shape *detection, const struct shape *object,
                      const struct box *box, const struct overlap_settings *settings)
{
    if (!may_reach(detection, object, box, settings)) {
        return 0;
    }
    const double *found = detection->data;
    struct corners region = excused_region(box);
    double total = 0, labelled = 0;
    for (size_t i = 0; i < detection->count; i++) {
        double distance = distance_of(&found[2 * i], object, region, i),
               spread = 2 * settings->sigmas[i];
        if (!isnan(distance)) {
            total += distance > 0
                         ? exp(-distance / (spread * spread) / (box->area + DBL_EPSILON) / 2)
                         : 1;
            labelled++;
        }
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
    for (size_t i = 0; i < object->count; i++) {
        if (!isnan(points[2 * i])) {
            double point[] = {shape_round(points[2 * i], steps),
                              shape_round(points[2 * i + 1], steps)};
            total += hash_text((struct text){(const char *)point, sizeof point}, i);
        }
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
