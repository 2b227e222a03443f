#include <criterion/criterion.h>

#include "core/base/numbering.h"

TestSuite(numbering, .timeout = TEST_SECONDS);

Test(numbering, keeps_each_number_as_it_grows)
{
    struct numbering numbering = {.arena = arena_create(SIZE_MAX, NULL)};
    const uint64_t count = 200000;
    size_t wrong = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t i = 0; i < count; i++) {
            wrong += numbering_add(&numbering, i << 40) != i;
        }
    }
    cr_assert_eq(wrong, 0);
    cr_assert_eq(numbering.count, count);
    cr_assert_eq(numbering.keys[count - 1], (count - 1) << 40);
    arena_destroy(numbering.arena);
}
