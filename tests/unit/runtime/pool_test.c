#include <criterion/criterion.h>

#include "server/runtime/pool.h"

TestSuite(pool, .timeout = TEST_SECONDS);

enum {
    SIDE = 50
};

struct nest {
    struct context context;
    atomic_size_t visits;
};

static bool count_visit(void *data, size_t index, size_t thread, struct error *error)
{
    struct nest *nest = data;
    atomic_fetch_add(&nest->visits, index + 1);
    return thread < context_thread_count(&nest->context) || FAIL(error, "no such thread");
}

static bool run_inner_loop(void *data, size_t index, size_t thread, struct error *error)
{
    struct nest *nest = data;
    return count_visit(data, index, thread, error) &&
           parallel_for(&nest->context, SIDE, count_visit, nest, error);
}

Test(pool, nested_loops_visit_every_index_once)
{
    struct executor *pool = pool_create(4);
    for (int round = 0; round < 100; round++) {
        struct nest nest = {.context.executor = pool};
        struct error error;
        cr_assert(parallel_for(&nest.context, SIDE, run_inner_loop, &nest, &error));
        cr_assert_eq(atomic_load(&nest.visits), (SIDE + 1) * (SIDE * (SIDE + 1) / 2));
    }
    pool_destroy(pool);
}

static bool fail_from_seven(void *data, size_t index, size_t thread, struct error *error)
{
    (void)data;
    (void)thread;
    return index < 7 || FAIL(error, "index %zu", index);
}

Test(pool, the_lowest_failure_is_the_one_reported)
{
    struct executor *pool = pool_create(4);
    atomic_bool cancelled = false;
    struct context context = {.executor = pool, .cancelled = &cancelled};
    struct error error;
    for (int round = 0; round < 200; round++) {
        cr_assert_not(parallel_for(&context, 100, fail_from_seven, NULL, &error));
        cr_assert_str_eq(error.message, "index 7");
    }
    cancelled = true;
    cr_assert_not(parallel_for(&context, 3, fail_from_seven, NULL, &error));
    cr_assert_eq(error.kind, ERROR_CANCELLED);
    pool_destroy(pool);
}
