#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/random.h"
#include "core/base/sort.h"

TestSuite(sort, .timeout = TEST_SECONDS);

enum shape {
    ANY_BITS,
    FEW_VALUES,
    ALL_TIED,
    DESCENDING,
    EVERY_MAGNITUDE,
    CLUSTER_AND_OUTLIERS,
    PROBABILITIES,
    SHAPE_COUNT
};

static uint64_t make_key(enum shape shape, struct random *random, size_t index)
{
    switch (shape) {
    case FEW_VALUES:
        return random_below(random, 7) * UINT64_C(0x2000000000000001);
    case ALL_TIED:
        return 42;
    case DESCENDING:
        return UINT64_MAX - index / 3;
    case EVERY_MAGNITUDE:
        return random_next(random) >> random_below(random, 64);
    case CLUSTER_AND_OUTLIERS:
        return index % 97 ? (UINT64_C(1) << 60) + random_below(random, 50000) : random_next(random);
    case PROBABILITIES:
        return sort_key_of_number(pow(random_uniform(random), 3));
    default:
        return random_next(random);
    }
}

/* Runs the threads one after another, which still makes the sort split its work among them. */
static void run_in_turn(const struct executor *self, size_t threads, void (*body)(void *, size_t),
                        void *data)
{
    (void)self;
    for (size_t thread = 0; thread < threads; thread++) {
        body(data, thread);
    }
}

static void check_sort(enum shape shape, size_t count, size_t threads)
{
    struct context context = {.arena = arena_create(SIZE_MAX, NULL),
                              .executor = &(struct executor){threads, run_in_turn}};
    struct error error;
    struct random random = {count};
    uint64_t *original = ARENA_NEW(context.arena, uint64_t, count);
    uint64_t *keys = ARENA_NEW(context.arena, uint64_t, count);
    uint64_t *bare = ARENA_NEW(context.arena, uint64_t, count);
    uint32_t *items = ARENA_NEW(context.arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        original[i] = keys[i] = bare[i] = make_key(shape, &random, i);
        items[i] = (uint32_t)i;
    }
    cr_assert(sort_by_keys(&context, keys, items, count, &error));
    cr_assert(sort_keys(&context, bare, count, &error));
    size_t faults = 0;
    for (size_t i = 0; i < count; i++) {
        faults += keys[i] != original[items[i]] || bare[i] != keys[i];
        faults +=
            i > 0 && (keys[i - 1] == keys[i] ? items[i - 1] >= items[i] : keys[i - 1] > keys[i]);
    }
    cr_assert_eq(faults, 0, "shape %d, %zu keys, %zu threads", shape, count, threads);
    arena_destroy(context.arena);
}

Test(sort, orders_stably_at_every_size_and_shape)
{
    static const size_t sizes[] = {0, 1, 2, 3, 20, 21, 100, 512, 513, 9000, 65535, 65536, 150001};
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            check_sort(shape, sizes[i], 1 + (i + shape) % 3 * 5);
        }
    }
}

Test(sort, orders_numbers_across_zero_and_infinity)
{
    struct context context = {0};
    struct error error;
    double values[] = {2.5, -INFINITY, 0, -1e-320, INFINITY, -0.0, -3, 1e-320};
    const double sorted[] = {-INFINITY, -3, -1e-320, 0, 0, 1e-320, 2.5, INFINITY};
    cr_assert(sort_numbers(&context, values, 8, &error));
    for (size_t i = 0; i < 8; i++) {
        cr_assert_eq(values[i], sorted[i]);
    }
}

Test(sort, reports_a_lack_of_memory_and_gives_its_scratch_back)
{
    enum {
        COUNT = 70000
    };
    for (size_t allowed = 0;; allowed++) {
        struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
        struct error error;
        uint64_t *keys = ARENA_NEW(context.arena, uint64_t, COUNT);
        uint32_t *items = ARENA_NEW(context.arena, uint32_t, COUNT);
        keys[0] = 1;
        size_t used = arena_used(context.arena);
        arena_fail_after(context.arena, allowed);
        bool sorted = sort_by_keys(&context, keys, items, COUNT, &error);
        cr_assert_eq(sorted, !arena_has_failed(context.arena));
        cr_assert(sorted || error.kind == ERROR_MEMORY);
        cr_assert_eq(arena_used(context.arena), used);
        arena_destroy(context.arena);
        if (sorted) {
            break;
        }
    }
}
