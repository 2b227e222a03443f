/* The report holds the run twice: in brief as plain HTML, for mail previews and artifact viewers
 * that run no scripts, and in full as JSON, which server/web/report.js draws in its place. */
#include "server/reports/html.h"

#include "server/reports/document.h"
#include "server/reports/outline.h"

static const struct document report = {
    .style = "report.css", .script = "report.js", .connect_to = "'none'"};

static const char *const verdict_words[] = {
    [OUTLINE_FAIL] = "&#10007; Fail", [OUTLINE_NA] = "? N/A", [OUTLINE_PASS] = "&#10003; Pass"};

static void write_element(struct buffer *out, const char *tag, const char *content)
{
    buffer_printf(out, "<%s>", tag);
    document_escape(out, text_of(content));
    buffer_printf(out, "</%s>", tag);
}

/* Failures come first. */
static void write_verdict(struct buffer *out, const struct outline *outline)
{
    buffer_printf(out, "<h2>Verdict: %s</h2>\n", verdict_words[outline->verdict]);
    write_element(out, "p", outline->headline);
    buffer_puts(out, "\n<ul>\n");
    for (enum outline_verdict verdict = OUTLINE_FAIL; verdict <= OUTLINE_PASS; verdict++) {
        for (size_t i = 0; i < outline->check_count; i++) {
            if (outline->checks[i].verdict == verdict) {
                buffer_printf(out, "<li><strong>%s:</strong> ", verdict_words[verdict]);
                document_escape(out, text_of(outline->checks[i].reason));
                buffer_puts(out, "</li>\n");
            }
        }
    }
    buffer_puts(out, "</ul>\n");
}

static void write_values(struct buffer *out, const struct outline *outline)
{
    if (outline->row_count == 0) {
        return;
    }
    buffer_puts(out, "<h2>Values</h2>\n<table>\n"
                     "<tr><th>Metric</th><th>Value</th><th>Samples</th><th>Note</th></tr>\n");
    for (size_t i = 0; i < outline->row_count; i++) {
        const struct outline_row *row = &outline->rows[i];
        buffer_puts(out, row->is_part ? "<tr><td>&emsp;" : "<tr><td>");
        write_element(out, row->is_part ? "span" : "strong", row->label);
        buffer_puts(out, "</td>");
        write_element(out, "td", row->value);
        write_element(out, "td", row->samples);
        write_element(out, "td", row->note);
        buffer_puts(out, "</tr>\n");
    }
    buffer_puts(out, "</table>\n");
}

static void write_warnings(struct buffer *out, const struct outline_lines *warnings)
{
    if (warnings->count > 0) {
        buffer_puts(out, "<h2>Warnings</h2>\n");
    }
    for (size_t i = 0; i < warnings->count; i++) {
        write_element(out, "p", warnings->items[i]);
    }
}

/* JSON has '<' only within strings, where an escape can stand for it, so that no text can end the
 * element or open a comment in it. */
static void write_data(struct buffer *out, const char *id, const json_t *value)
{
    struct buffer json = {.arena = out->arena};
    json_write(&json, value, 0);
    if (json.failed) {
        out->failed = true;
        return;
    }
    buffer_printf(out, "<script type=\"application/json\" id=\"%s\">", id);
    const char *rest = json.data;
    for (const char *bracket = strchr(rest, '<'); bracket; bracket = strchr(rest, '<')) {
        buffer_append(out, text_between(rest, bracket));
        buffer_puts(out, "\\u003c");
        rest = bracket + 1;
    }
    buffer_puts(out, rest);
    buffer_puts(out, "</script>\n");
}

bool report_html(struct buffer *out, const json_t *run, const json_t *samples)
{
    struct outline outline;
    if (!outline_build(out->arena, run, false, &outline)) {
        return false;
    }
    const char *title =
        arena_printf(out->arena, "Evaluation%s%s", *outline.subject ? " of " : "", outline.subject);
    if (!title) {
        return false;
    }
    document_open(out, &report, text_of(title));
    buffer_puts(out, "<main id=\"report\" class=\"plain\">\n");
    write_element(out, "h1", title);
    write_element(out, "p", outline.id);
    write_verdict(out, &outline);
    write_values(out, &outline);
    write_warnings(out, &outline.warnings);
    buffer_puts(out, "<p>Open this file in a browser for the plots, the samples and the protocol."
                     "</p>\n</main>\n");
    write_data(out, "run-data", run);
    write_data(out, "sample-data", samples ? samples : json_null());
    document_close(out, &report);
    return !out->failed;
}

bool report_html_policy(struct buffer *out)
{
    document_policy(out, &report);
    return !out->failed;
}
