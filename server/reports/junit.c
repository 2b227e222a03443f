/* JUnit XML, as Jenkins, GitLab and GitHub's reporters read it. They all count a skipped test as
 * green, so a check that is na is an error. */
#include "server/reports/outline.h"
#include "server/reports/reports.h"

/* The outline's lines hold no character that XML forbids. */
static void write_escaped(struct buffer *out, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "<>&\"");
        buffer_append(out, (struct text){text, plain});
        text += plain;
        if (*text) {
            buffer_printf(out, "&#%d;", *text++);
        }
    }
}

static void write_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, " %s=\"", name);
    write_escaped(out, value);
    buffer_puts(out, "\"");
}

static void write_case(struct buffer *out, const char *suite, const struct outline_check *check)
{
    static const char *const elements[] = {
        [OUTLINE_FAIL] = "failure", [OUTLINE_NA] = "error", [OUTLINE_PASS] = "system-out"};
    buffer_puts(out, "    <testcase");
    write_attribute(out, "classname", suite);
    write_attribute(out, "name", check->title);
    buffer_printf(out, " time=\"0\">\n      <%s", elements[check->verdict]);
    if (check->verdict != OUTLINE_PASS) {
        write_attribute(out, "type", check->verdict == OUTLINE_FAIL ? "fail" : "na");
        write_attribute(out, "message", check->reason);
    }
    buffer_puts(out, ">");
    write_escaped(out, check->reason);
    for (size_t i = 0; i < check->parts.count; i++) {
        buffer_puts(out, "\n");
        write_escaped(out, check->parts.items[i]);
    }
    buffer_printf(out, "</%s>\n    </testcase>\n", elements[check->verdict]);
}

static void write_output(struct buffer *out, const struct outline *outline)
{
    buffer_puts(out, "    <system-out>");
    for (size_t i = 0; i < outline->row_count; i++) {
        const struct outline_row *row = &outline->rows[i];
        buffer_puts(out, row->is_part ? "  " : "");
        write_escaped(out, row->label);
        buffer_printf(out, ": %s\n", row->value);
    }
    for (size_t i = 0; i < outline->warnings.count; i++) {
        buffer_puts(out, "warning: ");
        write_escaped(out, outline->warnings.items[i]);
        buffer_puts(out, "\n");
    }
    buffer_puts(out, "</system-out>\n");
}

static void write_suite(struct buffer *out, const json_t *run, const struct outline *outline)
{
    const size_t *counts = outline->counts;
    /* A failed job and a job with no thresholds have no check to show that they did not pass. */
    bool needs_own_case = outline->verdict != OUTLINE_PASS
                              ? counts[OUTLINE_PASS] == outline->check_count
                              : outline->check_count == 0;
    const char *totals =
        arena_printf(out->arena, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\"",
                     outline->check_count + needs_own_case, counts[OUTLINE_FAIL],
                     counts[OUTLINE_NA] + needs_own_case,
                     json_number_value(json_object_get(run, "duration_seconds")));
    if (!totals) {
        out->failed = true;
        return;
    }
    /* Without the version, so that CI follows one check from release to release. */
    const char *suite = *outline->model ? outline->model : "assay";
    buffer_printf(out, "<testsuites name=\"assay\"%s>\n  <testsuite", totals);
    write_attribute(out, "name", suite);
    buffer_printf(out, "%s skipped=\"0\">\n", totals);
    for (size_t i = 0; i < outline->check_count; i++) {
        write_case(out, suite, &outline->checks[i]);
    }
    if (needs_own_case) {
        write_case(out, suite,
                   &(struct outline_check){.verdict = OUTLINE_NA,
                                           .title = "the run has a verdict",
                                           .reason = outline->headline,
                                           .parts = outline->validation});
    }
    write_output(out, outline);
    buffer_puts(out, "  </testsuite>\n</testsuites>\n");
}

bool report_junit(struct buffer *out, const json_t *run)
{
    struct outline outline;
    if (!outline_build(out->arena, run, false, &outline)) {
        return false;
    }
    buffer_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    write_suite(out, run, &outline);
    return !out->failed;
}
