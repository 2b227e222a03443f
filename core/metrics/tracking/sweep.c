/* The loops store each candidate and then advance by a comparison, because in a crowd a branch on
 * that comparison could not be predicted. */
#include "core/metrics/tracking/sweep.h"

#include <float.h>

static bool shares_height(struct corners a, struct corners b)
{
    return overlap_length(a.top, a.bottom, b.top, b.bottom) > 0;
}

static void add_overlaps(struct sweep *sweep, uint32_t row, struct corners box,
                         const struct corners *columns, size_t near_count)
{
    double area = corners_area(box);
    const uint32_t *near = sweep->near;
    struct edge *overlaps = sweep->overlaps;
    size_t count = sweep->count;
    for (size_t i = 0; i < near_count; i++) {
        struct corners other = columns[near[i]];
        double other_area = corners_area(other);
        double iou = overlap_iou(overlap_area(box, other), area, other_area);
        if (iou > 0 && area > DBL_EPSILON && other_area > DBL_EPSILON) {
            overlaps[count++] = (struct edge){row, near[i], iou};
        }
    }
    sweep->count = count;
}

bool sweep_frame(struct sweep *sweep, struct box_run rows, struct box_run columns,
                 struct error *error)
{
    if (!ARRAY_RESERVE(sweep->arena, sweep->open, sweep->open_capacity, columns.count) ||
        !ARRAY_RESERVE(sweep->arena, sweep->near, sweep->near_capacity, columns.count)) {
        return FAIL_MEMORY(error);
    }
    uint32_t *open = sweep->open;
    uint32_t *near = sweep->near;
    size_t open_count = 0;
    uint32_t unopened = 0;
    sweep->count = 0;
    for (uint32_t row = 0; row < rows.count; row++) {
        struct corners box = rows.boxes[row];
        size_t near_count = 0;
        size_t still_open = 0;
        for (size_t i = 0; i < open_count; i++) {
            uint32_t column = open[i];
            open[still_open] = near[near_count] = column;
            bool stays_open = columns.boxes[column].right > box.left;
            still_open += stays_open;
            near_count += stays_open & shares_height(box, columns.boxes[column]);
        }
        open_count = still_open;
        for (uint32_t column = unopened;
             column < columns.count && columns.boxes[column].left < box.right; column++) {
            bool opens = columns.boxes[column].left <= box.left;
            open[open_count] = near[near_count] = column;
            open_count += opens;
            unopened += opens;
            near_count += shares_height(box, columns.boxes[column]);
        }
        if (!ARRAY_RESERVE(sweep->arena, sweep->overlaps, sweep->capacity,
                           sweep->count + near_count)) {
            return FAIL_MEMORY(error);
        }
        add_overlaps(sweep, row, box, columns.boxes, near_count);
        if (sweep->count > SWEEP_OVERLAP_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT, "more than %d pairs of boxes overlap",
                           SWEEP_OVERLAP_LIMIT);
        }
    }
    return true;
}
