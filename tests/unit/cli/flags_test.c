#include "server/cli/flags.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct sample_settings {
    const char *name;
    struct flag_list urls;
    bool quiet;
    int64_t workers, size, patience;
};

#define AT(field) .offset = offsetof(struct sample_settings, field)

static const struct flag flags[] = {
    {"data-root", FLAG_TEXT, AT(name)},
    {"allow-url", FLAG_LIST, AT(urls)},
    {"quiet", FLAG_SWITCH, AT(quiet)},
    {"workers", FLAG_INTEGER, AT(workers), .fallback = "2", .min = 1, .max = 64},
    {"size", FLAG_BYTES, AT(size), .fallback = "1MiB", .max = INT64_C(4) << 30},
    {"patience", FLAG_DURATION, AT(patience)},
};

static const struct command_syntax syntax = {"try", "JOB", 1, "", flags, COUNT_OF(flags), NULL};

static struct arena *arena;
static struct sample_settings settings;
static const char *operand;
static struct error error;

static void begin(void)
{
    arena = arena_create(SIZE_MAX, NULL);
}

static void end(void)
{
    arena_destroy(arena);
}

TestSuite(flags, .init = begin, .fini = end, .timeout = TEST_SECONDS);

static bool parse(const char *line)
{
    char *words[16] = {"try"};
    int count = 1;
    for (char *rest = arena_printf(arena, "%s", line); rest && *rest; count++) {
        words[count] = strsep(&rest, " ");
    }
    settings = (struct sample_settings){0};
    return flags_parse(arena, &syntax, count, words, &settings, &operand, &error);
}

Test(flags, reads_every_type_in_both_spellings)
{
    cr_assert(parse("--data-root a=b job --allow-url=x --allow-url y --quiet --size=1.5G "
                    "--patience 90d"));
    cr_expect_str_eq(operand, "job");
    cr_expect_str_eq(settings.name, "a=b");
    cr_assert_eq(settings.urls.count, 2);
    cr_expect_str_eq(settings.urls.items[1], "y");
    cr_expect(settings.quiet);
    cr_expect_eq(settings.workers, 2);
    cr_expect_eq(settings.size, INT64_C(3) << 29);
    cr_expect_eq(settings.patience, INT64_C(90) * 86400 * 1000000);
}

Test(flags, a_flag_beats_its_variable_which_beats_the_default)
{
    setenv("ASSAY_WORKERS", "5", 1);
    setenv("ASSAY_ALLOW_URL", " a\n b ", 1);
    setenv("ASSAY_QUIET", "True", 1);
    setenv("ASSAY_SIZE", "", 1);
    cr_assert(parse("job"));
    cr_expect(settings.workers == 5 && settings.urls.count == 2 && settings.quiet);
    cr_expect_eq(settings.size, 1 << 20);
    cr_assert(parse("job --workers 7 --allow-url c --quiet=false"));
    cr_expect(settings.workers == 7 && settings.urls.count == 1 && !settings.quiet);
}

Test(flags, a_bad_variable_is_named)
{
    setenv("ASSAY_WORKERS", "0", 1);
    cr_assert_not(parse("job"));
    cr_expect_str_eq(error.message, "ASSAY_WORKERS: expected at least 1, not 0");
}

Test(flags, two_dashes_end_the_flags)
{
    cr_assert(parse("-- --quiet"));
    cr_expect_str_eq(operand, "--quiet");
}

Test(flags, each_mistake_is_explained)
{
    static const char *const cases[][2] = {
        {"job --data-rot x", "unknown flag --data-rot; did you mean --data-root?"},
        {"job -quiet", "unknown flag -quiet; did you mean --quiet?"},
        {"job --xylophone=secret", "unknown flag --xylophone"},
        {"job --data-root", "--data-root needs a value"},
        {"job --data-root=", "--data-root needs a value"},
        {"job --data-root --quiet", "--data-root needs a value"},
        {"job --quiet --quiet", "--quiet is given twice"},
        {"job --quiet=maybe", "--quiet: expected true or false, not \"maybe\""},
        {"job --workers 1.5", "--workers: expected a whole number, not \"1.5\""},
        {"job --workers nan", "--workers: expected a whole number, not \"nan\""},
        {"job --workers 1e999", "--workers: expected at most 64, not 1e999"},
        {"job --size 5GiB", "--size: expected at most 4GiB, not 5GiB"},
        {"job --patience -1", "--patience: expected at least 0ms, not -1"},
        {"job other", "unexpected argument \"other\""},
        {"--quiet", "expected JOB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_not(parse(cases[i][0]), "%s", cases[i][0]);
        cr_expect_str_eq(error.message, cases[i][1]);
    }
}
