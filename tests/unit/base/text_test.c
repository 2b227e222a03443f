#include <criterion/criterion.h>
#include <math.h>
#include <time.h>

#include "core/base/json.h"
#include "core/base/number.h"
#include "core/base/random.h"
#include "core/base/suggestion.h"
#include "core/base/timestamp.h"

TestSuite(text, .timeout = TEST_SECONDS);

Test(text, a_stem_loses_its_folder_and_last_extension)
{
    cr_assert(text_is(text_file_stem(TEXT("a/b.c.jpg")), "b.c"));
    cr_assert(text_is(text_file_stem(TEXT("C:\\data.set\\frame")), "frame"));
}

Test(text, a_typo_gets_the_nearest_name_and_nonsense_gets_none)
{
    struct suggestion typo = {.typed = "treshold"};
    struct suggestion nonsense = {.typed = "zebra"};
    const char *names[] = {"tags", "thresholds", "metrics"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        suggestion_offer(&typo, names[i]);
        suggestion_offer(&nonsense, names[i]);
    }
    cr_assert_str_eq(typo.best, "thresholds");
    cr_assert_null(nonsense.best);
}

Test(text, newlines_are_counted_at_every_length)
{
    static char bytes[40000];
    struct random random = {3};
    size_t expected = 0;
    for (size_t size = 0; size < sizeof bytes; size++) {
        if (size % 97 == 0) {
            cr_assert_eq(text_count_newlines((struct text){bytes, size}), expected);
        }
        bytes[size] = size > 1000 || random_below(&random, 2) ? '\n' : 'x';
        expected += bytes[size] == '\n';
    }
}

Test(text, numbers_are_short_and_read_back_exactly)
{
    cr_assert_str_eq(number_exact(0.1).text, "0.1");
    cr_assert_str_eq(number_exact(0.1 + 0.2).text, "0.30000000000000004");
    struct random random = {4};
    size_t wrong = 0;
    for (int i = 0; i < 20000; i++) {
        double value = ldexp(random_uniform(&random) - 0.5, (int)random_below(&random, 600) - 300);
        struct number_text written = number_exact(value);
        double read_back = 0;
        wrong +=
            !number_parse(written.text, strlen(written.text), &read_back) || read_back != value;
    }
    cr_assert_eq(wrong, 0);
}

Test(text, only_a_whole_finite_number_parses)
{
    const char *refused[] = {"", "+", "+-1", "1.5x", "1e", " 1", "nan", "inf", "1e999"};
    double value;
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cr_assert_not(number_parse(refused[i], strlen(refused[i]), &value), "%s", refused[i]);
    }
    cr_assert(number_parse("+.5", 3, &value) && value == 0.5);
}

Test(text, any_bytes_become_json_that_jansson_reads_back)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct random random = {5};
    for (int round = 0; round < 500; round++) {
        char bytes[300];
        size_t size = random_below(&random, sizeof bytes);
        for (size_t i = 0; i < size; i++) {
            bytes[i] = (char)random_below(&random, round % 2 ? 256 : 128);
        }
        json_t *value =
            json_pack("{s[of] s{}}", "a", json_of_text((struct text){bytes, size}), 2.0, "b");
        struct buffer out = {.arena = arena};
        json_write(&out, value, round % 3);
        json_t *read_back = json_loadb(out.data, out.size, 0, NULL);
        cr_assert(json_equal(value, read_back));
        json_decref(value);
        json_decref(read_back);
    }
    arena_destroy(arena);
}

Test(text, times_agree_with_the_c_library)
{
    struct random random = {6};
    for (int i = 0; i < 2000; i++) {
        int64_t written = ((int64_t)(random_next(&random) % 8000000000000) - 2000000000000) * 1000;
        int64_t read_back = 0;
        cr_assert(timestamp_parse(text_of(timestamp_format(written).text), &read_back));
        cr_assert_eq(read_back, written);
    }
    int64_t timestamp;
    cr_assert(timestamp_parse(TEXT("1970-01-01 02:30+02:00"), &timestamp));
    cr_assert_eq(timestamp, MICROSECONDS_PER_HOUR / 2);
    cr_assert_not(timestamp_parse(TEXT("2025-02-29"), &timestamp));
    cr_assert_not(timestamp_parse(TEXT("2025-02-01T25:00"), &timestamp));
    cr_assert(duration_parse(TEXT("1.5h"), &timestamp) &&
              timestamp == MICROSECONDS_PER_HOUR * 3 / 2);
    cr_assert_not(duration_parse(TEXT("0s"), &timestamp));
}
