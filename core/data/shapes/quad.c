/* Oriented boxes, as quadrilaterals. Their exact IoU comes from clipping one by the other
 * (Sutherland and Hodgman, 1974). */
#include "core/base/hash.h"
#include "core/data/boxes.h"

enum {
    CORNERS = 4,
    CLIPPED_LIMIT = CORNERS << CORNERS /* each cut at most doubles the corners */
};

struct quad_point {
    double x, y;
};

/* Twice the triangle's area: positive if b lies to the left of the way from `from` to a. */
static inline double turn_of(struct quad_point from, struct quad_point a, struct quad_point b)
{
    return (a.x - from.x) * (b.y - from.y) - (a.y - from.y) * (b.x - from.x);
}

static double signed_area(const struct quad_point *points, size_t count)
{
    double twice = 0;
    for (size_t i = 2; i < count; i++) {
        twice += turn_of(points[0], points[i - 1], points[i]);
    }
    return twice / 2;
}

/* Winds the corners the positive way, and starts a concave quadrilateral at its dent. */
static bool prepare(struct shape *quad, struct box *box, struct shape_frame *frame,
                    struct error *error)
{
    (void)box;
    struct quad_point given[CORNERS],
        *ordered = ARENA_NEW(frame->arena, struct quad_point, CORNERS);
    if (!ordered) {
        return FAIL_MEMORY(error);
    }
    memcpy(given, quad->data, sizeof given);

    double area = signed_area(given, CORNERS), noise = 1e-12 * corners_area(quad->bounds);
    if (!isfinite(area) || !isfinite(noise)) {
        return FAIL(error, "an oriented box is too large for its area to be a number");
    }
    size_t dents = 0, first = 0, step = area < 0 ? CORNERS - 1 : 1;
    for (size_t i = 0; i < CORNERS; i++) {
        if (turn_of(given[i], given[(i + step) % CORNERS], given[(i + CORNERS - step) % CORNERS]) <
            -noise) {
            dents++;
            first = i;
        }
    }
    if (dents > 1) {
        return FAIL(error,
                    "the sides of the quadrilateral that starts at (%g, %g) are crossed; list its "
                    "corners in order round it",
                    given[0].x, given[0].y);
    }
    for (size_t i = 0; i < CORNERS; i++) {
        ordered[i] = given[(first + i * step) % CORNERS];
    }
    quad->data = ordered;
    quad->area = fabs(area);
    quad->is_concave = dents > 0;
    return true;
}

/* Keeps the part of the polygon that lies to the left of the line from a to b. */
static size_t cut(const struct quad_point *points, size_t count, struct quad_point a,
                  struct quad_point b, struct quad_point *kept)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct quad_point from = points[i], to = points[i + 1 < count ? i + 1 : 0];
        double before = turn_of(a, b, from), after = turn_of(a, b, to);
        if (before >= 0) {
            kept[kept_count++] = from;
        }
        if ((before < 0 && after > 0) || (before > 0 && after < 0)) {
            kept[kept_count++] =
                (struct quad_point){(from.x * after - to.x * before) / (after - before),
                                    (from.y * after - to.y * before) / (after - before)};
        }
    }
    return kept_count;
}

static double area_within(const struct quad_point *quad, const struct quad_point *convex,
                          size_t corners)
{
    struct quad_point buffers[2][CLIPPED_LIMIT];
    size_t count = CORNERS;
    for (size_t i = 0; i < corners; i++) {
        count = cut(quad, count, convex[i], convex[(i + 1) % corners], buffers[i % 2]);
        quad = buffers[i % 2];
    }
    return signed_area(quad, count);
}

static double overlap(const struct shape *detection, const struct shape *object,
                      const struct box *box, const struct overlap_settings *settings)
{
    double most = MIN(detection->area, object->area);
    double whole = box->crowd ? detection->area : MAX(detection->area, object->area);
    if (most == 0 || most / whole < settings->least) {
        return 0;
    }
    const struct quad_point *corners = object->data;
    double shared = area_within(detection->data, corners, CORNERS - object->is_concave);
    if (object->is_concave) {
        shared += area_within(detection->data,
                              (struct quad_point[]){corners[2], corners[3], corners[0]}, 3);
    }
    shared = MAX(0, MIN(shared, most));
    return shared / (box->crowd ? detection->area : detection->area + object->area - shared);
}

/* The same for any first corner. */
static uint64_t hash(const struct shape *quad, const struct box *box, double steps)
{
    (void)box;
    const struct quad_point *corners = quad->data;
    uint64_t total = 0;
    for (size_t i = 0; i < CORNERS; i++) {
        total += hash_number(shape_round(corners[i].x, steps),
                             hash_number(shape_round(corners[i].y, steps), 0));
    }
    return total;
}

static size_t draw(const struct shape *quad, double steps, json_t **drawing)
{
    const struct quad_point *corners = quad->data;
    json_t *polygon = json_array();
    for (size_t i = 0; i < CORNERS; i++) {
        json_push(&polygon, shape_coordinate(corners[i].x, steps));
        json_push(&polygon, shape_coordinate(corners[i].y, steps));
    }
    json_put(drawing, "polygons", json_pack("[o]", polygon));
    return CORNERS;
}

const struct shape_kind quad_kind = {
    .field = "poly",
    .measure = "IoU of quadrilaterals",
    .prepare = prepare,
    .overlap = overlap,
    .hash = hash,
    .draw = draw,
};
