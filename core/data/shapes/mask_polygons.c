/* Fills polygons as pycocotools does, which differs from a usual scanline fill along the outline.
 *
 * The corners are rounded to a grid five times finer than the pixels, and each side becomes a
 * digital line on that grid, with one point for each step along its longer axis. Wherever that line
 * passes the middle of a pixel column, the mask flips between clear and set, from the first pixel
 * whose middle is not above the line. We solve for those crossings instead of walking the lines, so
 * the time follows the columns and not the length of the outline. */
#include <stdlib.h>

#include "core/data/shapes/mask.h"

enum {
    FINE = 5,   /* steps of the grid in a pixel */
    MIDDLE = 2, /* a column's middle lies between this step of it and the next */
    INSERTION_LIMIT = 16
};

static const double coordinate_limit = 1e8;

struct fine_point {
    int64_t x, y;
};

/* One side of a polygon, and the columns from `first` to before `end` whose middles it passes. */
struct polygon_side {
    struct fine_point left, right;
    int64_t first, end;
};

/* As C rounds by a cast: halves go up, and negative numbers towards 0. */
static inline int64_t to_grid(double value)
{
    return (int64_t)(value + 0.5);
}

/* The first pixel whose middle step is at `fine` or after it, up to `limit`. */
static inline int64_t pixel_from(int64_t fine, int64_t limit)
{
    return fine <= MIDDLE ? 0 : MIN((fine - MIDDLE + FINE - 1) / FINE, limit);
}

static inline struct polygon_side side_of(const double *points, size_t count, size_t index,
                                          int64_t width)
{
    const double *from = &points[2 * index], *to = &points[index + 1 < count ? 2 * index + 2 : 0];
    struct fine_point a = {to_grid(FINE * from[0]), to_grid(FINE * from[1])};
    struct fine_point b = {to_grid(FINE * to[0]), to_grid(FINE * to[1])};
    struct polygon_side side = {.left = a.x < b.x ? a : b, .right = a.x < b.x ? b : a};
    side.first = pixel_from(side.left.x, width);
    side.end = pixel_from(side.right.x, width);
    return side;
}

/* For a line that is at least as wide as it is high: the upper of its points at x and x + 1. */
static inline int64_t cross_shallow(struct fine_point left, double slope, int64_t x)
{
    return to_grid((double)left.y + slope * (double)(x + (slope < 0) - left.x));
}

static inline bool has_passed(struct fine_point top, double slope, int64_t steps, int64_t x)
{
    return (to_grid((double)top.x + slope * (double)steps) > x) == (slope > 0);
}

/* For a steeper line: the last row before it moves between x and x + 1. */
static inline int64_t cross_steep(struct fine_point top, double slope, int64_t x)
{
    int64_t steps = (int64_t)(((double)(x - top.x) + 0.5) / slope);
    while (has_passed(top, slope, steps, x)) {
        steps--;
    }
    while (!has_passed(top, slope, steps + 1, x)) {
        steps++;
    }
    return top.y + steps;
}

/* `next` holds the next free place in `edges` for each column. */
static void add_crossings(struct polygon_side side, int64_t height, uint32_t *next, uint32_t *edges)
{
    double wide = (double)(side.right.x - side.left.x), high = (double)(side.right.y - side.left.y);
    bool is_steep = fabs(high) > wide;
    struct fine_point top = high > 0 ? side.left : side.right;
    double slope = is_steep ? wide / high : high / wide;
    for (int64_t column = side.first; column < side.end; column++) {
        int64_t x = column * FINE + MIDDLE;
        int64_t y = is_steep ? cross_steep(top, slope, x) : cross_shallow(side.left, slope, x);
        edges[next[column]++] = (uint32_t)(column * height + pixel_from(y, height));
    }
}

static int compare_edges(const void *a, const void *b)
{
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    return (one > other) - (one < other);
}

static void sort_column(uint32_t *edges, size_t count)
{
    if (count > INSERTION_LIMIT) {
        qsort(edges, count, sizeof *edges, compare_edges);
        return;
    }
    /* An insertion sort that never stops early, and so has no unpredictable branch. */
    for (size_t i = 1; i < count; i++) {
        for (size_t at = i; at > 0; at--) {
            uint32_t one = edges[at - 1], other = edges[at];
            edges[at - 1] = MIN(one, other);
            edges[at] = MAX(one, other);
        }
    }
}

/* Writes one polygon's edges in order, and returns their number. `next` has a zero for each column
 * and one more, and is left so. */
static size_t fill_polygon(const struct shape *mask, const double *points, size_t count,
                           uint32_t *next, uint32_t *edges)
{
    int64_t first = mask->width, end = 0;
    for (size_t i = 0; i < count; i++) {
        struct polygon_side side = side_of(points, count, i, mask->width);
        next[side.first]++;
        next[side.end]--;
        first = MIN(first, side.first);
        end = MAX(end, side.end);
    }
    uint32_t crossings = 0, total = 0;
    for (int64_t column = first; column <= end; column++) {
        crossings += next[column];
        next[column] = total;
        total += crossings;
    }
    for (size_t i = 0; i < count; i++) {
        add_crossings(side_of(points, count, i, mask->width), mask->height, next, edges);
    }
    size_t kept = 0, at = 0;
    for (int64_t column = first; column <= end; next[column++] = 0) {
        sort_column(edges + at, next[column] - at);
        for (; at < next[column]; at++) {
            bool cancels = kept > 0 && edges[kept - 1] == edges[at]; /* two flips at one pixel */
            edges[kept] = edges[at];
            kept = cancels ? kept - 1 : kept + 1;
        }
    }
    return kept;
}

/* Joins the runs of several polygons. Returns the number of edges that are left. */
static size_t unite_runs(uint32_t *edges, size_t count)
{
    qsort(edges, count / 2, 2 * sizeof *edges, compare_edges);
    size_t kept = 0;
    for (size_t i = 0; i < count; i += 2) {
        if (kept > 0 && edges[i] <= edges[kept - 1]) {
            edges[kept - 1] = MAX(edges[kept - 1], edges[i + 1]);
        } else {
            edges[kept++] = edges[i];
            edges[kept++] = edges[i + 1];
        }
    }
    return kept;
}

/* The number of points in the polygon that starts at point `first`. */
static size_t polygon_size(const struct shape *mask, size_t first)
{
    const double *points = mask->data;
    size_t end = first;
    while (end < mask->count && !isnan(points[2 * end])) {
        end++;
    }
    return end - first;
}

static bool count_crossings(const struct shape *mask, size_t *total, struct error *error)
{
    const double *points = mask->data;
    for (size_t i = 0; i < 2 * (size_t)mask->count; i++) {
        if (fabs(points[i]) > coordinate_limit) {
            return FAIL_AS(error, ERROR_LIMIT, "a polygon has the coordinate %g; the limit is %g",
                           points[i], coordinate_limit);
        }
    }
    *total = 0;
    for (size_t first = 0, count; first < mask->count; first += count + 1) {
        count = polygon_size(mask, first);
        for (size_t i = 0; i < count; i++) {
            struct polygon_side side = side_of(points + 2 * first, count, i, mask->width);
            *total += (size_t)(side.end - side.first);
        }
    }
    return *total <= MASK_EDGE_LIMIT ||
           FAIL_AS(error, ERROR_LIMIT,
                   "a mask's outline crosses pixel columns %zu times; the limit is %d", *total,
                   MASK_EDGE_LIMIT);
}

bool mask_fill_polygons(struct shape *mask, struct shape_frame *frame, struct error *error)
{
    size_t total;
    if (!count_crossings(mask, &total, error)) {
        return false;
    }
    uint32_t *edges = ARENA_NEW(frame->arena, uint32_t, total);
    if (!edges || !ARRAY_RESERVE(frame->scratch, frame->buffer, frame->buffer_capacity,
                                 (size_t)mask->width + 1)) {
        return FAIL_MEMORY(error);
    }
    size_t used = 0, polygons = 0;
    for (size_t first = 0, count; first < mask->count; first += count + 1, polygons++) {
        count = polygon_size(mask, first);
        used += fill_polygon(mask, (const double *)mask->data + 2 * first, count, frame->buffer,
                             edges + used);
    }
    mask->form = FORM_EDGES;
    mask->data = edges;
    mask->count = (uint32_t)(polygons > 1 ? unite_runs(edges, used) : used);
    return true;
}
