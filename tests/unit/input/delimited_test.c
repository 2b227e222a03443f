#include <criterion/criterion.h>

#include "core/base/cpu.h"
#include "core/base/random.h"
#include "core/input/delimited.h"

TestSuite(delimited, .timeout = TEST_SECONDS);

enum {
    LONGEST = 300
};

struct expected {
    uint32_t starts[LONGEST + 2];
    size_t field_count;
    size_t whole; /* the bytes up to the last line end outside quotes */
    const char *runaway;
};

static const char *closing_quote(const char *opening)
{
    const char *at = strchr(opening + 1, '"');
    while (at && at[1] == '"') {
        at = strchr(at + 2, '"');
    }
    return at;
}

/* The scanner's rules, one byte at a time. */
static struct expected walk(const char *text)
{
    struct expected found = {0};
    bool at_start = true;
    for (const char *at = text; *at; at++) {
        if (*at == '"' && at_start) {
            const char *closing = closing_quote(at);
            bool strays = closing && !strchr(",\n", closing[1 + strspn(closing + 1, " \r")]) &&
                          memchr(at, '\n', (size_t)(closing - at));
            found.runaway = !found.runaway && (!closing || strays) ? at : found.runaway;
            if (!closing) {
                break;
            }
            at = closing;
        }
        if (*at == ',' || *at == '\n') {
            found.starts[++found.field_count] = (uint32_t)(at - text + 1);
            found.whole = *at == '\n' ? (size_t)(at - text + 1) : found.whole;
        }
        at_start = *at == ',' || *at == '\n' || (at_start && *at == ' ');
    }
    if (found.whole < strlen(text)) {
        found.starts[++found.field_count] = (uint32_t)strlen(text) + 1;
    }
    return found;
}

static void check_cells(struct delimited *index, const char *text, size_t size)
{
    char copy[LONGEST + STREAM_PADDING] = "";
    struct delimited other = *index;
    other.text = memcpy(copy, text, size);
    for (uint32_t field = 0; field < index->field_count; field++) {
        struct text cell;
        delimited_column(index, &field, 1, 0, &cell);
        cr_assert(text_equal(cell, delimited_field(&other, field)));
    }
}

Test(delimited, agrees_with_a_walk_on_random_text)
{
    static const char *const alphabets[] = {"aaaaaaaaaaaab,,,\n\"", "a,\n\"\" \r", "ab,\"",
                                            "a,,\n"};
    struct delimited index = {.arena = arena_create(1 << 20, NULL), .delimiter = ','};
    struct random random = {1};
    if (!cpu_has_avx2()) {
        cr_log_warn("this CPU has no AVX2, so that scanner is skipped");
    }
    for (int round = 0; round < 20000; round++) {
        const char *alphabet = alphabets[round / 2 % COUNT_OF(alphabets)];
        char text[LONGEST + STREAM_PADDING] = "";
        size_t size = random_below(&random, LONGEST);
        for (size_t i = 0; i < size; i++) {
            text[i] = alphabet[random_below(&random, strlen(alphabet))];
        }
        struct expected expected = walk(text);
        index.baseline_only = round % 2;
        cr_assert(delimited_index(&index, text, size));
        cr_assert_eq(delimited_cut((struct text){text, size}, ','), expected.whole, "%s", text);
        cr_assert_eq(index.runaway_quote, expected.runaway, "%s", text);
        cr_assert(expected.runaway || index.field_count == expected.field_count, "%s", text);
        cr_assert_arr_eq(index.starts, expected.starts, (index.field_count + 1) * sizeof(uint32_t));
        if (round % 10 < 2) {
            check_cells(&index, text, size);
        }
    }
    arena_destroy(index.arena);
}

Test(delimited, unwraps_fields)
{
    char text[LONGEST + STREAM_PADDING] = " a b , \"c,\"\"d\"\"\" ,5\" nail,\"\",\"e\nf\"\r\n";
    const char *const cells[] = {"a b", "c,\"d\"", "5\" nail", "", "e\nf"};
    struct delimited index = {.arena = arena_create(1 << 20, NULL), .delimiter = ','};
    cr_assert(delimited_index(&index, text, strlen(text)));
    cr_assert_eq(index.record_count, 1);
    cr_assert_eq(delimited_record_width(&index, 0), COUNT_OF(cells));
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        cr_assert(text_is(delimited_field(&index, i), cells[i]), "field %zu", i);
    }
    arena_destroy(index.arena);
}
