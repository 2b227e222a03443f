#include <criterion/criterion.h>

#include "core/input/lines.h"

TestSuite(lines, .timeout = TEST_SECONDS);

Test(lines, skips_what_is_not_a_row_and_still_counts_it)
{
    struct lines lines = lines_of(TEXT("# head\r\n\r\n1, 2\t3 # tail\r,,\r\r\n4;\"5\",,,\n6"), 1);
    const uint64_t numbers[] = {3, 5, 6};
    const size_t counts[] = {3, 2, 1};
    double next = 1;
    for (size_t row = 0; row < COUNT_OF(numbers); row++) {
        double values[8];
        size_t count;
        struct error error;
        cr_assert(lines_next(&lines));
        cr_assert_eq(lines.line, numbers[row]);
        cr_assert(lines_numbers(&lines, values, COUNT_OF(values), &count, &error));
        cr_assert_eq(count, counts[row]);
        for (size_t i = 0; i < count; i++) {
            cr_assert_eq(values[i], next++);
        }
    }
    cr_assert_not(lines_next(&lines));
}

Test(lines, names_the_field_that_is_no_number)
{
    const char *const cases[][2] = {
        {"1,,3", "line 7, field 2: expected a finite number, found \"\""},
        {"1 2 3x", "line 7, field 3: expected a finite number, found \"3x\""},
        {"nan 1", "line 7, field 1: expected a finite number, found \"nan\""},
        {"#REF!,2", "line 7, field 1: expected a finite number, found \"#REF!\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct lines lines = lines_of(text_of(cases[i][0]), 7);
        double values[8];
        size_t count;
        struct error error;
        cr_assert(lines_next(&lines));
        cr_assert_not(lines_numbers(&lines, values, COUNT_OF(values), &count, &error));
        cr_assert_str_eq(error.message, cases[i][1]);
    }
}

Test(lines, mends_lone_returns_but_not_one_that_may_be_half_of_a_pair)
{
    char text[] = "a\rb\r\nc\r\r\nd\r";
    lines_normalise_ends(text, strlen(text), false);
    cr_assert_str_eq(text, "a\nb\r\nc\r\r\nd\r");
    lines_normalise_ends(text, strlen(text), true);
    cr_assert_str_eq(text, "a\nb\r\nc\r\r\nd\n");
}
