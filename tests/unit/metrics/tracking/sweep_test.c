#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/base/random.h"
#include "core/metrics/tracking/sweep.h"

TestSuite(sweep, .timeout = TEST_SECONDS);

enum {
    MOST_BOXES = 40
};

static int compare_lefts(const void *a, const void *b)
{
    const struct corners *first = a;
    const struct corners *second = b;
    return (first->left > second->left) - (first->left < second->left);
}

/* On a coarse grid, so that edges coincide; a few are very wide, flat or inside out. */
static struct sorted_boxes random_run(struct random *random, struct corners *boxes)
{
    size_t count = random_below(random, MOST_BOXES + 1);
    for (size_t i = 0; i < count; i++) {
        double width = random_below(random, 20) ? random_below(random, 8) - 1.0 : 100;
        boxes[i] = corners_of(random_below(random, 20) - 5.0, random_below(random, 10), width,
                              random_below(random, 8) - 1.0);
    }
    qsort(boxes, count, sizeof *boxes, compare_lefts);
    return (struct sorted_boxes){boxes, count};
}

static bool finds_every_pair_once(const struct sweep *sweep, struct sorted_boxes rows,
                                  struct sorted_boxes columns)
{
    double found[MOST_BOXES][MOST_BOXES] = {{0}};
    bool agrees = true;
    for (size_t i = 0; i < sweep->count; i++) {
        struct edge overlap = sweep->overlaps[i];
        found[overlap.row][overlap.column] += overlap.score;
        agrees &= overlap.score > 0 && (i == 0 || sweep->overlaps[i - 1].row <= overlap.row);
    }
    for (size_t row = 0; row < rows.count; row++) {
        for (size_t column = 0; column < columns.count; column++) {
            agrees &= found[row][column] == corners_iou(rows.boxes[row], columns.boxes[column]);
        }
    }
    return agrees;
}

Test(sweep, finds_what_trying_all_pairs_finds)
{
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    struct sweep sweep = {.context = &context};
    struct random random = {9};
    for (int trial = 0; trial < 2000; trial++) {
        struct corners boxes[2][MOST_BOXES];
        struct sorted_boxes rows = random_run(&random, boxes[0]);
        struct sorted_boxes columns = random_run(&random, boxes[1]);
        struct error error;
        cr_assert(sweep_frame(&sweep, rows, columns, &error));
        cr_assert(finds_every_pair_once(&sweep, rows, columns), "trial %d", trial);
    }
    arena_destroy(context.arena);
}

Test(sweep, stops_within_a_frame_when_the_job_is_cancelled)
{
    atomic_bool cancelled = true;
    struct context context = {.arena = arena_create(SIZE_MAX, NULL), .cancelled = &cancelled};
    struct sweep sweep = {.context = &context};
    struct sorted_boxes run = {&(struct corners){0, 0, 1, 1}, 1};
    struct error error;
    cr_assert_not(sweep_frame(&sweep, run, run, &error));
    cr_assert_eq(error.kind, ERROR_CANCELLED);
    arena_destroy(context.arena);
}
