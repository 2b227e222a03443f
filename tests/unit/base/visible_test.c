#include "core/base/visible.h"

#include <criterion/criterion.h>
#include <stdint.h>

TestSuite(visible, .timeout = TEST_SECONDS);

Test(visible, what_a_terminal_would_obey_is_spelt_out)
{
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x91\xb7", "caf\xc3\xa9 \xf0\x9f\x91\xb7"},
        {"\033[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f"},
        {"\xc2\x9b \xe2\x80\xa8 \xef\xbf\xbf", "\\u009b \\u2028 \\uffff"},
        {"\xff-\xe2\x80", "\\xff-\\xe2\\x80"},
        {" ::error::a ##[error]b", " \\x3a:error::a \\x23#[error]b"},
        {"", ""},
    };
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_str_eq(visible_string(arena, cases[i][0], 100), cases[i][1]);
    }
    cr_expect_str_eq(visible_string(arena, "ab\xc3\xa9z", 3), "ab...");
    arena_destroy(arena);
}
