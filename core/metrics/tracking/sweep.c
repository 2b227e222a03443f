/* The loops store each candidate and then advance by the result of a comparison. In a crowd the CPU
 * could not predict a branch on that comparison. */
#include "core/metrics/tracking/sweep.h"

#include <float.h>

enum {
    ROWS_BETWEEN_CHECKS = 1024
};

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

/* Lists in `near` the columns that meet a row's box, and moves the sweep line to its left edge. */
static size_t find_near(struct sweep *sweep, struct corners box, struct sorted_boxes columns)
{
    uint32_t *open = sweep->open;
    uint32_t *near = sweep->near;
    size_t near_count = 0;
    size_t open_count = 0;
    for (size_t i = 0; i < sweep->open_count; i++) {
        uint32_t column = open[i];
        bool stays_open = columns.boxes[column].right > box.left;
        open[open_count] = near[near_count] = column;
        open_count += stays_open;
        near_count += stays_open & shares_height(box, columns.boxes[column]);
    }
    size_t opened = sweep->opened;
    for (size_t column = opened; column < columns.count && columns.boxes[column].left < box.right;
         column++) {
        bool opens = columns.boxes[column].left <= box.left;
        open[open_count] = near[near_count] = (uint32_t)column;
        open_count += opens;
        opened += opens;
        near_count += shares_height(box, columns.boxes[column]);
    }
    sweep->open_count = open_count;
    sweep->opened = opened;
    return near_count;
}

bool sweep_frame(struct sweep *sweep, struct sorted_boxes rows, struct sorted_boxes columns,
                 struct error *error)
{
    struct arena *arena = sweep->context->arena;
    if (!ARRAY_RESERVE(arena, sweep->open, sweep->open_capacity, columns.count) ||
        !ARRAY_RESERVE(arena, sweep->near, sweep->near_capacity, columns.count)) {
        return FAIL_MEMORY(error);
    }
    sweep->count = sweep->open_count = sweep->opened = 0;
    for (uint32_t row = 0; row < rows.count; row++) {
        size_t near_count = find_near(sweep, rows.boxes[row], columns);
        if (!ARRAY_RESERVE(arena, sweep->overlaps, sweep->capacity, sweep->count + near_count)) {
            return FAIL_MEMORY(error);
        }
        add_overlaps(sweep, row, rows.boxes[row], columns.boxes, near_count);
        if (sweep->count > SWEEP_OVERLAP_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT, "more than %d pairs of boxes overlap",
                           SWEEP_OVERLAP_LIMIT);
        }
        if (row % ROWS_BETWEEN_CHECKS == 0 && !context_may_continue(sweep->context, error)) {
            return false;
        }
    }
    return true;
}
