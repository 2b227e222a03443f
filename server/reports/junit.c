/* JUnit XML, as Jenkins, GitLab and GitHub's reporters read it. They all count a skipped test as
 * green, so a check that is na is an error. */
#include "server/reports/reports.h"
#include "server/reports/run_text.h"

/* The lines of a run_text hold no character that XML forbids. */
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

static void write_lines(struct buffer *out, const struct line_list *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        buffer_puts(out, "\n");
        write_escaped(out, lines->items[i]);
    }
}

static void write_case(struct buffer *out, const char *suite, const struct check_text *check)
{
    static const char *const elements[] = {
        [SHOWN_FAIL] = "failure", [SHOWN_NA] = "error", [SHOWN_PASS] = "system-out"};
    buffer_puts(out, "    <testcase");
    write_attribute(out, "classname", suite);
    write_attribute(out, "name", check->title);
    buffer_printf(out, " time=\"0\">\n      <%s", elements[check->verdict]);
    if (check->verdict != SHOWN_PASS) {
        write_attribute(out, "type", check->verdict == SHOWN_FAIL ? "fail" : "na");
        write_attribute(out, "message", check->reason);
    }
    buffer_puts(out, ">");
    write_escaped(out, check->reason);
    write_lines(out, &check->notes);
    write_lines(out, &check->parts);
    if (check->omitted_parts > 0) {
        buffer_printf(out, "\nThe full report has %zu more.", check->omitted_parts);
    }
    buffer_printf(out, "</%s>\n    </testcase>\n", elements[check->verdict]);
}

static void write_output(struct buffer *out, const struct run_text *shown)
{
    buffer_puts(out, "    <system-out>");
    write_escaped(out, shown->terms);
    buffer_puts(out, *shown->terms ? "\n" : "");
    for (size_t i = 0; i < shown->row_count; i++) {
        const struct value_row *row = &shown->rows[i];
        buffer_puts(out, row->is_part ? "  " : "");
        write_escaped(out, row->label);
        buffer_printf(out, ": %s\n", row->value);
    }
    if (shown->omitted_rows > 0) {
        buffer_printf(out, "The full report has %zu more.\n", shown->omitted_rows);
    }
    for (size_t i = 0; i < shown->warnings.count; i++) {
        buffer_puts(out, "warning: ");
        write_escaped(out, shown->warnings.items[i]);
        buffer_puts(out, "\n");
    }
    buffer_puts(out, "</system-out>\n");
}

static void write_suite(struct buffer *out, const json_t *run, const struct run_text *shown)
{
    const size_t *counts = shown->counts;
    /* A failed job and a job with no thresholds have no check to show that they did not pass. */
    bool needs_own_case = shown->verdict != SHOWN_PASS ? counts[SHOWN_PASS] == shown->check_count
                                                       : shown->check_count == 0;
    const char *totals = arena_printf(
        out->arena, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\"",
        shown->check_count + needs_own_case, counts[SHOWN_FAIL], counts[SHOWN_NA] + needs_own_case,
        json_number_value(json_object_get(run, "duration_seconds")));
    if (!totals) {
        out->failed = true;
        return;
    }
    /* Without the version, so that CI follows one check from release to release. */
    const char *suite = *shown->model ? shown->model : "assay";
    buffer_printf(out, "<testsuites name=\"assay\"%s>\n  <testsuite", totals);
    write_attribute(out, "name", suite);
    buffer_printf(out, "%s skipped=\"0\">\n", totals);
    for (size_t i = 0; i < shown->check_count; i++) {
        write_case(out, suite, &shown->checks[i]);
    }
    if (needs_own_case) {
        write_case(out, suite,
                   &(struct check_text){.verdict = SHOWN_NA,
                                        .title = "the run has a verdict",
                                        .reason = shown->headline,
                                        .parts = shown->validation});
    }
    write_output(out, shown);
    buffer_puts(out, "  </testsuite>\n</testsuites>\n");
}

bool report_junit(struct buffer *out, const json_t *run)
{
    struct run_text shown;
    if (!run_text_build(out->arena, run, false, &shown)) {
        return false;
    }
    buffer_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    write_suite(out, run, &shown);
    return !out->failed;
}
