#include "core/base/json_writer.h"

#include <criterion/criterion.h>
#include <math.h>

Test(json_writer, puts_commas_only_between_values)
{
    struct buffer out = {.arena = arena_create(SIZE_MAX, NULL)};
    json_begin_object(&out, NULL);
    json_add_members(&out, TEXT("{}"));
    json_add_string(&out, "ends", "[");
    json_begin_array(&out, "list");
    json_add_integer(&out, NULL, INT64_MIN);
    json_add_number(&out, NULL, 0.1);
    json_add_number(&out, NULL, NAN);
    json_add_value(&out, NULL, json_array());
    json_end_array(&out);
    json_add_members(&out, TEXT("{\"a\":1}"));
    json_add_key(&out, TEXT("\"\xff"));
    json_add_joined(&out, NULL, (const char *const[]){"a\n", "", "b", NULL});
    json_end_object(&out);
    buffer_puts(&out, "\n");
    json_add_bool(&out, NULL, true);
    cr_assert_str_eq(out.data, "{\"ends\":\"[\",\"list\":[-9223372036854775808,0.1,null,[]],"
                               "\"a\":1,\"\\\"\xef\xbf\xbd\":\"a\\nb\"}\ntrue");
    arena_destroy(out.arena);
}
