/* How much two axis-aligned boxes overlap. Conventions differ in the last bit over whether an area
 * is width times height or comes from the corners, so callers bring their own areas. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>

struct corners {
    double left, top, right, bottom;
};

static inline struct corners corners_of(double x, double y, double width, double height)
{
    return (struct corners){x, y, x + width, y + height};
}

static inline struct corners corners_union(struct corners a, struct corners b)
{
    return (struct corners){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                            MAX(a.bottom, b.bottom)};
}

/* Around points that are pairs of x and y, less those that are NaN. All 0 if there are none. */
static inline struct corners corners_around(const double *points, size_t count)
{
    struct corners box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 2 * count; i += 2) {
        /* A comparison with NaN is false, so MIN and MAX give their second argument. */
        box = corners_union((struct corners){points[i], points[i + 1], points[i], points[i + 1]},
                            box);
    }
    return box.left <= box.right ? box : (struct corners){0};
}

/* Whether the boxes share a point, be it on an edge. */
static inline bool corners_touch(struct corners a, struct corners b)
{
    return (a.left <= b.right) & (b.left <= a.right) & (a.top <= b.bottom) & (b.top <= a.bottom);
}

static inline double corners_area(struct corners box)
{
    return (box.right - box.left) * (box.bottom - box.top);
}

/* The length that two intervals share; negative if they are apart. */
static inline double overlap_length(double a_from, double a_to, double b_from, double b_to)
{
    return MIN(a_to, b_to) - MAX(a_from, b_from);
}

/* 0 if the boxes only touch. */
static inline double overlap_area(struct corners a, struct corners b)
{
    double width = overlap_length(a.left, a.right, b.left, b.right);
    double height = overlap_length(a.top, a.bottom, b.top, b.bottom);
    /* Exactly max(length, 0) for each, without branches that no CPU could predict. */
    return ((width + fabs(width)) * 0.5) * ((height + fabs(height)) * 0.5);
}

/* Intersection over union, given the area that the boxes share; 0 if that is 0. */
static inline double overlap_iou(double shared, double a_area, double b_area)
{
    return shared > 0 ? shared / (a_area + b_area - shared) : 0;
}

/* The same, with areas from the corners. */
static inline double corners_iou(struct corners a, struct corners b)
{
    return overlap_iou(overlap_area(a, b), corners_area(a), corners_area(b));
}
