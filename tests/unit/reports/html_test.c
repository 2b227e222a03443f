#include <criterion/criterion.h>
#include <stdint.h>

#include "server/reports/html.h"

static struct arena *arena;
static const json_t *run;

static void begin(void)
{
    arena = arena_create(SIZE_MAX, NULL);
    run = json_owned_by(arena,
                        json_pack("{ss ss ss s[{ss ss}{ss ss}]}", "status", "completed", "verdict",
                                  "fail", "model", "</script><!--\"", "checks", "verdict", "pass",
                                  "reason", "fine", "verdict", "fail", "reason", "1 < 2"));
}

static void end(void)
{
    arena_destroy(arena);
}

TestSuite(html_report, .init = begin, .fini = end, .timeout = TEST_SECONDS);

static const char *whole_report(void)
{
    struct buffer out = {.arena = arena};
    cr_assert(report_html(&out, run, NULL));
    return buffer_text(&out).data;
}

Test(html_report, the_plain_version_lists_failures_first)
{
    cr_expect(strstr(whole_report(), "Fail:</strong> 1 &#60; 2</li>\n"
                                     "<li><strong>&#10003; Pass:</strong> fine</li>"));
}

Test(html_report, the_embedded_run_reads_back_and_cannot_end_its_element)
{
    static const char opening[] = "id=\"run-data\">";
    const char *tag = strstr(whole_report(), opening);
    cr_assert(tag);
    const char *data = tag + strlen(opening);
    const json_t *embedded = json_owned_by(arena, json_loadb(data, strcspn(data, "<"), 0, NULL));
    cr_expect(json_equal(embedded, run));
}

Test(html_report, a_failed_allocation_never_leaves_half_a_report)
{
    const char *whole = whole_report();
    for (size_t count = 0, failed = 1; failed; count++) {
        struct buffer out = {.arena = arena_create(SIZE_MAX, NULL)};
        arena_fail_after(out.arena, count);
        bool written = report_html(&out, run, NULL);
        failed = arena_has_failed(out.arena);
        cr_assert(written ? strcmp(out.data, whole) == 0 : failed, "allocation %zu", count);
        arena_destroy(out.arena);
    }
}
