#include <criterion/criterion.h>
#include <stdint.h>

#include "core/job/verdict/wording.h"
#include "server/reports/reports.h"
#include "server/reports/run_excerpt.h"
#include "server/reports/stored_wording.h"

typedef bool (*reporter)(struct buffer *out, const json_t *value);

static struct arena *arena;

static void begin(void)
{
    arena = arena_create(SIZE_MAX, NULL);
}

static void end(void)
{
    arena_destroy(arena);
}

TestSuite(text_reports, .init = begin, .fini = end, .timeout = TEST_SECONDS);

/* Single quotes stand for double ones. */
static json_t *parsed(const char *text)
{
    char *copy = arena_printf(arena, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    json_t *value = json_owned_by(arena, json_loads(copy, 0, NULL));
    cr_assert(value, "%s", copy);
    return value;
}

static const char *rendered(reporter report, const json_t *value)
{
    struct buffer out = {.arena = arena};
    cr_assert(report(&out, value));
    return buffer_text(&out).data;
}

static const char RUN[] =
    "{'status': 'completed', 'verdict': 'fail', 'model': '<b>@all|[x](http://a.test)\\n/merge',"
    " 'results': {'map_50': {'value': 0.8, 'samples': 9, 'unit': 'ms', 'variants':"
    "   {'fog': {'value': 0.4, 'degradation_percent': 50}}}},"
    " 'datasets': {'main': {'count': 1, 'units': 'trajectories'}},"
    " 'warnings': [{'message': 'careful'}],"
    " 'checks': [{'metric': 'map_50', 'min': 0.1, 'verdict': 'pass', 'reason': 'fine'},"
    "   {'metric': 'map_50', 'class': 'a', 'min': 0.1, 'verdict': 'na', 'reason': 'absent'},"
    "   {'metric': 'map_50', 'max_degradation_percent': 20, 'observed': 50, 'verdict': 'fail',"
    "    'reason': 'fell'}]}";

Test(text_reports, junit_counts_na_as_an_error)
{
    const char *xml = rendered(report_junit, parsed(RUN));
    cr_expect(strstr(xml, "tests=\"3\" failures=\"1\" errors=\"1\""), "%s", xml);
    cr_expect(strstr(xml, "<error type=\"na\" message=\"absent\">"));
    cr_expect(strstr(xml, "name=\"map_50: degradation at most 20%\""));
    cr_expect_null(strstr(xml, "<skipped"));
    cr_expect_null(strstr(xml, "<b>"));
}

Test(text_reports, junit_is_never_green_without_a_pass)
{
    static const char *const runs[] = {
        "{'status': 'completed', 'verdict': 'na', 'checks': []}",
        "{'status': 'failed', 'verdict': 'na', 'error': {'detail': 'line 3'}}",
        "{'status': 'cancelled', 'verdict': 'pass', 'checks': [{'verdict': 'pass'}]}",
        "{'status': 'completed', 'verdict': 'pass'}",
        "{}",
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        cr_expect(strstr(rendered(report_junit, parsed(runs[i])), "errors=\"1\""), "%s", runs[i]);
    }
}

Test(text_reports, a_summary_leads_with_failures_and_keeps_names_as_text)
{
    const char *summary = rendered(report_summary, parsed(RUN));
    cr_expect(strstr(summary, "FAIL: 1 of 3 checks failed, and 1 could not be judged"));
    cr_expect(strstr(summary, ", 1 trajectory."));
    cr_expect(strstr(summary, "| map_50 | 0.8 ms | 9 |") && strstr(summary, "| 50% | fell |"));
    cr_expect(strstr(summary, "| fell |") < strstr(summary, "| absent |"));
    cr_expect(strstr(summary, "| absent |") < strstr(summary, "| fine |"));
    cr_expect(strstr(summary, "\\<b\\>@&#8203;all\\|\\[x\\](http\\://a.test)\\\\x0a/merge"), "%s",
              summary);
}

Test(text_reports, limits_have_units_weights_are_rounded_and_the_empty_group_has_a_name)
{
    const char *summary = rendered(
        report_summary,
        parsed(
            "{'status': 'completed', 'results': {'p95': {'value': 80, 'unit': 'ms',"
            "   'samples': 915.4200000000001, 'slices':"
            "   {'site': {'gap': 2, 'worst': ''}, 'day': {'gap': 0, 'worst': 'monday'}}}},"
            " 'checks': [{'metric': 'p95', 'result': 'p95', 'slice': {'site': ''}, 'max': 120}]}"));
    cr_expect(strstr(summary, "| p95, site = (empty): at most 120 ms |"), "%s", summary);
    cr_expect(strstr(summary, "| p95 | 80 ms | 915.4 |"));
    cr_expect(strstr(summary, "worst: (empty)"));
    cr_expect_null(strstr(summary, "monday"));
}

Test(text_reports, a_summary_fits_a_comment_and_says_what_it_left_out)
{
    json_t *run = parsed(RUN);
    char *reason = ARENA_NEW(arena, char, 3000);
    memset(reason, '@', 2999);
    for (int i = 0; i < 2000; i++) {
        json_t *entry = json_pack("{ssssssss}", "verdict", "na", "metric", reason, "reason", reason,
                                  "message", reason);
        json_array_append(json_object_get(run, "checks"), entry);
        json_array_append(json_object_get(run, "warnings"), entry);
        json_object_set_new(json_object_get(run, "results"), arena_printf(arena, "%d%s", i, reason),
                            entry);
    }
    const char *summary = rendered(report_summary, run);
    cr_expect_lt(strlen(summary), 65536);
    cr_expect(strstr(summary, "| fell |") && strstr(summary, "The full report has "));
}

static const char HISTORY[] =
    "[{'model': '=1+1', 'values': {'map': -0.1}, 'links': {'self': 'x'}},"
    " {'model': 'a\\',;@b', 'tags': {'k': ' +1'}, 'values': {'map': null}}]";

Test(text_reports, csv_joins_columns_and_disarms_formulas)
{
    cr_expect_str_eq(rendered(report_history_csv, parsed(HISTORY)),
                     "\"model\",\"values.map\",\"tags.k\"\r\n"
                     "\"'=1+1\",-0.1,\r\n"
                     "\"a\"\",;'@b\",,\"' +1\"\r\n");
}

Test(text_reports, csv_has_a_header_with_no_rows_and_a_bounded_width_with_many_tags)
{
    cr_expect(strstr(rendered(report_history_csv, parsed("[]")), "\"id\",\"status\","));

    json_t *rows = parsed("[]");
    for (int i = 0; i < 5000; i++) {
        json_array_append_new(rows,
                              json_pack("{s{ss} s{si}}", "tags", arena_printf(arena, "k%d", i), "x",
                                        "values", i < 4999 ? "map" : "late", i));
    }
    const char *csv = rendered(report_history_csv, rows);
    cr_expect_lt(strlen(csv), (size_t)5000 * 300);
    cr_expect(strstr(csv, "\"tags.k255\",\"tags\",\"values.late\"\r\n"));
    cr_expect(strstr(csv, ",\"{\"\"k4999\"\":\"\"x\"\"}\",4999\r\n"));
}

static json_t *excerpt_of(const json_t *run)
{
    struct buffer json = {.arena = arena};
    json_write(&json, run, 0);
    json_t *excerpt = run_excerpt(arena, &json);
    cr_assert(excerpt);
    return excerpt;
}

Test(text_reports, an_excerpt_gives_the_same_reports_and_counts_what_it_leaves_out)
{
    json_t *run = parsed(RUN);
    cr_expect_str_eq(rendered(report_summary, excerpt_of(run)), rendered(report_summary, run));
    cr_expect_str_eq(rendered(report_junit, excerpt_of(run)), rendered(report_junit, run));

    json_t *result = json_object_get(json_object_get(run, "results"), "map_50");
    json_t *parts = parsed("[]");
    for (int i = 0; i < 12000; i++) {
        json_object_set_new(json_object_get(result, "variants"), arena_printf(arena, "v\"%d", i),
                            json_pack("{si}", "value", i));
        json_array_append_new(parts, json_pack("{ss}", "verdict", i % 2 ? "fail" : "pass"));
    }
    json_object_set(json_array_get(json_object_get(run, "checks"), 2), "parts", parts);
    cr_expect_str_eq(rendered(report_summary, excerpt_of(run)), rendered(report_summary, run));
    const char *xml = rendered(report_junit, excerpt_of(run));
    cr_expect(strstr(xml, "The full report has 1000 more.</failure>"));
    cr_expect(strstr(xml, "The full report has 10001 more.\n"));
}

Test(text_reports, a_stored_run_gets_the_words_of_a_new_one_once)
{
    json_t *run = parsed(RUN);
    struct buffer json = {.arena = arena};
    json_write(&json, run, 0);
    stored_wording_add(&json);
    stored_wording_add(&json);
    cr_assert(run_add_wording(arena, run));
    cr_expect(json_equal(
        json_owned_by(arena, json_loadb(json.data, json.size, JSON_REJECT_DUPLICATES, NULL)), run));
    const json_t *check = json_array_get(json_object_get(run, "checks"), 1);
    cr_expect_str_eq(json_string_at(check, "subject"), "map_50, class a");
    cr_expect_str_eq(json_string_at(check, "criterion"), "at least 0.1");
}

Test(text_reports, a_near_miss_is_not_rounded_onto_its_limit)
{
    const char *summary =
        rendered(report_summary,
                 parsed("{'status': 'completed', 'results': {'f1': {'value': 0.79996}}, 'checks':"
                        " [{'metric': 'f1', 'result': 'f1', 'min': 0.8, 'observed': 0.79996}]}"));
    cr_expect(strstr(summary, "at least 0.8 | 0.79996 |") && strstr(summary, "| f1 | 0.79996 |"),
              "%s", summary);
}

Test(text_reports, names_waivers_warnings_and_the_policy_are_shown)
{
    const json_t *run = parsed(
        "{'status': 'completed', 'verdict': 'na', 'policy': {'name': 'fraud', 'version': 2},"
        " 'submitted_by': 'ci', 'accept': ['b'], 'warnings':"
        "   [{'code': 'a', 'effect': 'na', 'message': 'one'},"
        "    {'code': 'b', 'effect': 'accepted', 'message': 'two'}],"
        " 'checks': [{'name': 'MRM-4', 'metric': 'f1', 'min': 0.8, 'warnings': ['a']}],"
        " 'waivers': [{'check': 0, 'actor': 'risk', 'at': '2027-01-02T03', 'reason': 'first'}]}");
    static const char *const shown[] = {
        "policy fraud version 2; submitted by ci; accepted warnings: b",
        "MRM-4: f1: at least 0.8",
        "warnings that made it na: a",
        "waived by risk on 2027-01-02: first",
        "a (blocks a pass): one",
        "b (accepted): two"};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        cr_expect(strstr(rendered(report_summary, run), shown[i]), "%s", shown[i]);
        cr_expect(strstr(rendered(report_junit, run), shown[i]), "%s", shown[i]);
    }
}

static void fail_each_allocation(reporter report, const json_t *value)
{
    const char *whole = rendered(report, value);
    for (size_t count = 0, failed = 1; failed; count++) {
        struct buffer out = {.arena = arena_create(SIZE_MAX, NULL)};
        arena_fail_after(out.arena, count);
        bool written = report(&out, value);
        failed = arena_has_failed(out.arena);
        cr_assert(written ? strcmp(out.data, whole) == 0 : failed, "allocation %zu", count);
        arena_destroy(out.arena);
    }
}

Test(text_reports, a_failed_allocation_never_leaves_half_a_report)
{
    fail_each_allocation(report_junit, parsed(RUN));
    fail_each_allocation(report_summary, parsed(RUN));
    fail_each_allocation(report_history_csv, parsed(HISTORY));
}
