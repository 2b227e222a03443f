#include <criterion/criterion.h>

#include "core/base/arena.h"
#include "core/base/intern.h"
#include "core/base/random.h"

TestSuite(arena, .timeout = TEST_SECONDS);

Test(arena, refuses_what_is_past_its_limit_and_carries_on)
{
    struct arena *arena = arena_create(1 << 20, NULL);
    cr_assert_null(arena_alloc(arena, 2 << 20, 1));
    cr_assert_null(arena_alloc(arena, SIZE_MAX / 2, 4));
    cr_assert_not_null(arena_alloc(arena, 512 << 10, 1));
    arena_destroy(arena);
}

Test(arena, shares_a_budget_and_gives_it_back)
{
    struct memory_budget all = {.limit = 1 << 20};
    struct arena *first = arena_create(SIZE_MAX, &all);
    struct arena *second = arena_create(SIZE_MAX, &all);
    struct arena *scratch = arena_scratch(first);
    cr_assert_not_null(arena_alloc(scratch, 700 << 10, 1));
    cr_assert_null(arena_alloc(second, 700 << 10, 1));
    arena_destroy(scratch);
    cr_assert_not_null(arena_alloc(second, 700 << 10, 1));
    arena_destroy(first);
    arena_destroy(second);
    cr_assert_eq(atomic_load(&all.used), 0);
}

Test(arena, a_growing_array_keeps_its_items_and_gains_zeros)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    uint32_t *items = NULL;
    size_t capacity = 0;
    size_t wrong = 0;
    for (uint32_t i = 0; i < 1000000; i++) {
        if (!ARRAY_RESERVE(arena, items, capacity, i + 1) || !items) {
            cr_assert_fail();
            return;
        }
        wrong += items[i] != 0 || (i > 0 && items[i / 2] != i / 2 + 1);
        items[i] = i + 1;
    }
    cr_assert_eq(wrong, 0);
    cr_assert_lt(arena_used(arena), 7000000);
    arena_destroy(arena);
}

Test(arena, memory_held_elsewhere_counts_against_the_budget)
{
    struct arena *arena = arena_create(1 << 20, NULL);
    cr_assert(arena_charge(arena, 1000));
    cr_assert_eq(arena_used(arena), 1000);
    cr_assert_not(arena_charge(arena, 2 << 20));
    arena_destroy(arena);
}

Test(arena, interning_numbers_texts_by_first_appearance)
{
    struct intern names = {.arena = arena_create(SIZE_MAX, NULL)};
    struct random random = {1};
    static uint32_t expected[5000];
    uint32_t distinct = 0;
    for (int i = 0; i < 20000; i++) {
        uint32_t value = random_below(&random, 5000);
        struct text text = text_of(arena_printf(names.arena, "name %u", value));
        cr_assert_eq(intern_find(&names, text), expected[value] - 1);
        expected[value] = expected[value] ? expected[value] : ++distinct;
        cr_assert_eq(intern_add(&names, text), expected[value] - 1);
    }
    arena_destroy(names.arena);
}
