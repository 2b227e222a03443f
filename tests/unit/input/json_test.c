#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/base/cpu.h"
#include "core/base/random.h"
#include "core/input/json_fields.h"
#include "core/input/json_records.h"
#include "core/input/ref.h"
#include "server/runtime/pool.h"
#include "tests/lib/json_verdict.h"

static struct arena *arena;

static void make_arena(void)
{
    arena = arena_create(SIZE_MAX, NULL);
}

static void free_arena(void)
{
    arena_destroy(arena);
}

TestSuite(json_cursor, .init = make_arena, .fini = free_arena, .timeout = TEST_SECONDS);

Test(json_cursor, agrees_with_jansson_on_damaged_documents)
{
    static const char *const seeds[] = {
        "{\"a\": [true, false, null], \"b\\n\\u00e9\": {\"c\": \"\\ud83d\\ude00 \xc3\xa9\\\\\"}}",
        "[0, -0.5, 10.25, 1e5, 2E-3, 123456789012345678901234567890, 0.1234567890123456789]",
        "[[10.5, 0.25, 300, 0, 41.07, 5,6, 70.0, 18.125,\n 9, 100.75, 20.5, 0.5, 61, 7.25], 3]",
    };
    static const char damage[] = "0019..,,  \n-+eE\"\\u[]{}:tfnd8\x01\xc3\xa9\xff";
    struct random random = {1};
    for (size_t round = 0; round < 60000; round++) {
        char text[128];
        size_t size = strlen(seeds[round % COUNT_OF(seeds)]);
        memcpy(text, seeds[round % COUNT_OF(seeds)], size);
        for (uint32_t edits = random_below(&random, 3); edits > 0; edits--) {
            text[random_below(&random, (uint32_t)size)] =
                damage[random_below(&random, sizeof damage)];
        }
        size = round % 16 ? size : random_below(&random, (uint32_t)size);
        if (!cursor_agrees_with_jansson((struct text){text, size})) {
            cr_assert_fail("%.*s", (int)size, text);
        }
    }
}

static struct json_cursor cursor_on(const char *text, struct error *error)
{
    struct json_cursor cursor = {.arena = arena};
    size_t size = strlen(text);
    char *padded = ARENA_NEW(arena, char, size + STREAM_PADDING);
    memcpy(padded, text, size + 1);
    cursor_start(&cursor, (struct text){padded, size}, (struct position){5, 11}, error);
    return cursor;
}

Test(json_cursor, reads_what_python_writes_for_numbers_that_are_not_finite)
{
    struct error error;
    struct json_cursor cursor = cursor_on("NaN Infinity -Infinity nan", &error);
    double number;
    cr_assert(cursor_number(&cursor, &number) && isnan(number));
    cr_assert(cursor_number(&cursor, &number) && number == INFINITY);
    cr_assert(cursor_number(&cursor, &number) && number == -INFINITY);
    cr_assert_not(cursor_number(&cursor, &number));
}

Test(json_cursor, takes_the_numbers_that_begin_a_list_and_leaves_the_rest)
{
    static const struct {
        const char *list, *last, *rest;
        size_t count;
    } cases[] = {
        {"[553.98535156250001,-260.889526367187512, 2e-5 ,\n 15.667998313903809, 7]",
         "15.667998313903809", ", 7]", 4},
        {"[1, 0.1234567890123456789012345678901234567890123456789012345678901234567890, -3]", "-3",
         "]", 3},
        {"[1, \"2\"]", "1", ", \"2\"]", 1},
        {"[1, 02]", "1", ", 02]", 1},
        {"[1, 2.]", "1", ", 2.]", 1},
        {"[1 2]", "1", " 2]", 1},
        {"[1,", "1", ",", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        double numbers[4];
        struct json_cursor cursor = cursor_on(cases[i].list, &error);
        cr_assert(cursor_enter_array(&cursor));
        cr_assert_eq(cursor_number_items(&cursor, numbers, 4), cases[i].count, "%s", cases[i].list);
        cr_assert_eq(numbers[cases[i].count - 1], strtod(cases[i].last, NULL), "%s", cases[i].list);
        cr_assert_str_eq(cursor.at, cases[i].rest);
    }
}

/* Floats printed in full are exact or nearly so, and the middles between doubles are close calls.
 */
static void write_decimal(struct random *random, char *text, size_t size)
{
    double value = (random_uniform(random) - 0.3) * pow(10, random_below(random, 16) - 6.0);
    long double middle = ((long double)value + nextafter(value, INFINITY)) / 2;
    long double choices[] = {value, (float)value, middle, 0, -0.0};
    snprintf(text, size, "%.*Lf", (int)random_below(random, 26),
             choices[random_below(random, 32) % COUNT_OF(choices)]);
}

Test(json_cursor, lists_of_numbers_are_rounded_as_strtod_does)
{
    enum {
        LENGTH = 7
    };
    if (!cpu_has_avx2()) {
        cr_log_warn("this CPU has no AVX2, so short_decimals.c is not tested");
    }
    struct random random = {1};
    for (size_t round = 0; round < 20000; round++) {
        char list[LENGTH * 48] = "[", *at = list + 1;
        double expected[LENGTH], numbers[LENGTH];
        for (size_t i = 0; i < LENGTH; i++) {
            write_decimal(&random, at, 44);
            expected[i] = strtod(at, &at);
            at = stpcpy(at, i + 1 == LENGTH ? "]" : round % 3 ? ", " : ",");
        }
        struct error error;
        struct json_cursor cursor = cursor_on(list, &error);
        bool same =
            cursor_enter_array(&cursor) && cursor_number_items(&cursor, numbers, LENGTH) == LENGTH;
        for (size_t i = 0; same && i < LENGTH; i++) {
            same = numbers[i] == expected[i] && signbit(numbers[i]) == signbit(expected[i]);
        }
        if (!same) {
            cr_assert_fail("%s", list);
        }
    }
}

Test(json_cursor, errors_give_the_line_and_column)
{
    struct error error;
    struct json_cursor cursor = cursor_on("[1 2]", &error);
    cr_assert_not(cursor_skip(&cursor));
    cr_assert_str_eq(error.message, "line 5, column 14: expected ',' or ']', found `2]`");
    cursor = cursor_on("[\"\\n\",\n  'a']", &error);
    cr_assert_not(cursor_skip(&cursor));
    cr_assert_str_eq(error.message, "line 6, column 3: expected a JSON value, found `'a']`");
}

Test(json_cursor, nesting_is_bounded)
{
    char text[CURSOR_DEPTH_LIMIT + 2] = {0};
    memset(text, '[', CURSOR_DEPTH_LIMIT + 1);
    struct error error;
    struct json_cursor cursor = cursor_on(text, &error);
    cr_assert_not(cursor_skip(&cursor));
    cr_assert_eq(error.kind, ERROR_LIMIT);
}

Test(json_cursor, remembered_keys_do_not_mislead)
{
    struct error error;
    struct json_cursor cursor =
        cursor_on("{\"a\":1, \"ab\": 2} {\"a\":3, \"ab\":  4} {\"ab\":5, \"x\":9} {}"
                  "{\"\\u0061\":6} {\"a\":7, \"ab\": 8, }",
                  &error);
    const struct text names[] = {TEXT("a"), TEXT("ab")};
    struct json_fields fields = {.names = names, .count = COUNT_OF(names)};
    double sums[2] = {0}, number;
    while (!cursor.failed && fields_enter(&fields, &cursor)) {
        for (size_t field;
             fields_next(&fields, &cursor, &field) && cursor_number(&cursor, &number);) {
            sums[field == 1] += field == FIELD_UNKNOWN ? 0 : number;
        }
    }
    cr_assert(sums[0] == 1 + 3 + 6 + 7 && sums[1] == 2 + 4 + 5 + 8);
    cr_assert(strstr(error.message, "expected a key"), "%s", error.message);
}

enum {
    RECORD_COUNT = 20000
};

struct reading {
    struct context context;
    struct record_reader reader;
    atomic_size_t sums[2];
    uint32_t found;
};

static bool add_record(void *data, struct json_cursor *cursor, const struct record_place *place)
{
    struct reading *reading = data;
    struct text key;
    double number = 0;
    bool read = cursor_enter_object(cursor);
    while (read && cursor_next_key(cursor, &key)) {
        read = text_is(key, "n") ? cursor_number(cursor, &number) : cursor_skip(cursor);
    }
    atomic_fetch_add(&reading->sums[place->list], (size_t)number);
    return !cursor->failed;
}

static bool read_records(void *data, struct stream *stream, struct error *error)
{
    struct reading *reading = data;
    return json_records_read(&reading->context, stream, &reading->reader, reading, &reading->found,
                             error);
}

/* Each record is on its own line, with strings that look like the ends of records. */
static void write_records(struct buffer *out, const char *separator)
{
    static const char *const strings[] = {"}, {", "\\\"}]", "\\\\", "\\\\\\\"[", ""};
    for (size_t n = 1; n <= RECORD_COUNT; n++) {
        buffer_printf(out, "{\"s\": \"%s\", \"n\": %zu, \"in\": [{}, []]}%s\n",
                      strings[n % COUNT_OF(strings)], n, n < RECORD_COUNT ? separator : "");
    }
}

static bool read_text(struct reading *reading, enum json_layout layout, struct text text,
                      struct error *error)
{
    static const struct text lists[] = {{"one", 3}, {"two", 3}};
    struct executor *pool = pool_create(3);
    *reading = (struct reading){
        .context = {.arena = arena, .executor = pool},
        .reader = {.layout = layout, .lists = lists, .list_count = 2, .read = add_record},
    };
    struct source *source;
    bool read = source_of_bytes(&reading->context, "input", text, &source, error) &&
                source_read(&reading->context, source, read_records, reading, error);
    pool_destroy(pool);
    return read;
}

Test(json_cursor, every_record_of_every_layout_is_read_once)
{
    const size_t sum = RECORD_COUNT * (RECORD_COUNT + 1) / 2;
    struct reading reading;
    struct error error;
    struct buffer lines = {.arena = arena};
    write_records(&lines, "");
    cr_assert(read_text(&reading, LAYOUT_LINES, buffer_text(&lines), &error), "%s", error.message);
    cr_assert_eq(reading.sums[0], sum);

    struct buffer items = {.arena = arena};
    write_records(&items, ",");
    struct text list = text_of(arena_printf(arena, "[%s]", items.data));
    cr_assert(read_text(&reading, LAYOUT_ARRAY, list, &error), "%s", error.message);
    cr_assert_eq(reading.sums[0], sum);

    struct text document = text_of(arena_printf(
        arena, "{\"two\": %s, \"\\\"one\": %s, \"info\": {\"one\": %s}, \"n\": 1, \"one\" : %s}",
        list.data, list.data, list.data, list.data));
    cr_assert(read_text(&reading, LAYOUT_DOCUMENT, document, &error), "%s", error.message);
    cr_assert(reading.sums[0] == sum && reading.sums[1] == sum && reading.found == 3);
}

Test(json_cursor, a_late_fault_is_placed_and_no_cut_file_passes)
{
    struct reading reading;
    struct error error;
    struct buffer list = {.arena = arena};
    buffer_puts(&list, "[");
    write_records(&list, ",");
    buffer_puts(&list, "]");
    for (size_t size = CHUNK_BYTES - 60; size < CHUNK_BYTES + 60; size++) {
        cr_assert_not(read_text(&reading, LAYOUT_ARRAY, (struct text){list.data, size}, &error));
    }
    *strstr(list.data, "\"n\": 15000") = ' ';
    cr_assert_not(read_text(&reading, LAYOUT_ARRAY, buffer_text(&list), &error));
    cr_assert(strstr(error.message, "line 15000, column 16"), "%s", error.message);
}
