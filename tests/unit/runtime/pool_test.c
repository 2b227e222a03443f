#include <criterion/criterion.h>

#include "server/runtime/pool.h"

TestSuite(pool, .timeout = TEST_SECONDS);

enum {
    SIDE = 50
};

struct nest {
    struct work work;
    atomic_size_t visits;
};

static bool count_visit(void *data, size_t index, size_t lane, struct error *error)
{
    struct nest *nest = data;
    atomic_fetch_add(&nest->visits, index + 1);
    return lane < work_lanes(&nest->work) || FAIL(error, "no such lane");
}

static bool run_inner_loop(void *data, size_t index, size_t lane, struct error *error)
{
    struct nest *nest = data;
    return count_visit(data, index, lane, error) &&
           work_each(&nest->work, SIDE, count_visit, nest, error);
}

Test(pool, nested_loops_visit_every_index_once)
{
    struct parallel *pool = pool_create(4);
    for (int round = 0; round < 100; round++) {
        struct nest nest = {.work.parallel = pool};
        struct error error;
        cr_assert(work_each(&nest.work, SIDE, run_inner_loop, &nest, &error));
        cr_assert_eq(atomic_load(&nest.visits), (SIDE + 1) * (SIDE * (SIDE + 1) / 2));
    }
    pool_destroy(pool);
}

static bool fail_from_seven(void *data, size_t index, size_t lane, struct error *error)
{
    (void)data;
    (void)lane;
    return index < 7 || FAIL(error, "index %zu", index);
}

Test(pool, the_lowest_failure_is_the_one_reported)
{
    struct parallel *pool = pool_create(4);
    atomic_bool cancelled = false;
    struct work work = {.parallel = pool, .cancelled = &cancelled};
    struct error error;
    for (int round = 0; round < 200; round++) {
        cr_assert_not(work_each(&work, 100, fail_from_seven, NULL, &error));
        cr_assert_str_eq(error.message, "index 7");
    }
    cancelled = true;
    cr_assert_not(work_each(&work, 3, fail_from_seven, NULL, &error));
    cr_assert_eq(error.kind, ERROR_CANCELLED);
    pool_destroy(pool);
}
