/* The report holds the run twice: in brief as plain HTML, for mail previews and artifact viewers
 * that run no scripts, and in full as JSON, which server/web/src/report.js draws in its place. */
#include "server/reports/html.h"

#include "server/reports/html_document.h"
#include "server/reports/run_excerpt.h"
#include "server/reports/run_text.h"

static const struct html_document report = {
    .style = "report.css", .script = "report.js", .connect_to = "'none'"};

static const char *const verdict_words[] = {
    [SHOWN_FAIL] = "&#10007; Fail", [SHOWN_NA] = "? N/A", [SHOWN_PASS] = "&#10003; Pass"};

static void write_element(struct buffer *out, const char *tag, const char *content)
{
    buffer_printf(out, "<%s>", tag);
    document_escape(out, text_of(content));
    buffer_printf(out, "</%s>", tag);
}

/* Failures come first. */
static void write_verdict(struct buffer *out, const struct run_text *shown)
{
    buffer_printf(out, "<h2>Verdict: %s</h2>\n", verdict_words[shown->verdict]);
    write_element(out, "p", shown->headline);
    buffer_puts(out, "\n<ul>\n");
    for (enum shown_verdict verdict = SHOWN_FAIL; verdict <= SHOWN_PASS; verdict++) {
        for (size_t i = 0; i < shown->check_count; i++) {
            if (shown->checks[i].verdict == verdict) {
                buffer_printf(out, "<li><strong>%s:</strong> ", verdict_words[verdict]);
                document_escape(out, text_of(shown->checks[i].named_reason));
                for (size_t note = 0; note < shown->checks[i].notes.count; note++) {
                    write_element(out, "p", shown->checks[i].notes.items[note]);
                }
                buffer_puts(out, "</li>\n");
            }
        }
    }
    buffer_puts(out, "</ul>\n");
}

static void write_values(struct buffer *out, const struct run_text *shown)
{
    if (shown->row_count == 0) {
        return;
    }
    buffer_puts(out, "<h2>Values</h2>\n<table>\n"
                     "<tr><th>Metric</th><th>Value</th><th>Samples</th><th>Note</th></tr>\n");
    for (size_t i = 0; i < shown->row_count; i++) {
        const struct value_row *row = &shown->rows[i];
        buffer_puts(out, row->is_part ? "<tr><td>&emsp;" : "<tr><td>");
        write_element(out, row->is_part ? "span" : "strong", row->label);
        buffer_puts(out, "</td>");
        write_element(out, "td", row->value);
        write_element(out, "td", row->samples);
        write_element(out, "td", row->note);
        buffer_puts(out, "</tr>\n");
    }
    buffer_puts(out, "</table>\n");
    if (shown->omitted_rows > 0) {
        buffer_printf(out, "<p>A browser shows %zu more.</p>\n", shown->omitted_rows);
    }
}

static void write_warnings(struct buffer *out, const struct line_list *warnings)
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
static void write_data(struct buffer *out, const char *id, struct text json)
{
    buffer_printf(out, "<script type=\"application/json\" id=\"%s\">", id);
    const char *rest = json.data;
    const char *end = json.data + json.size;
    for (const char *bracket; (bracket = memchr(rest, '<', (size_t)(end - rest)));) {
        buffer_append(out, text_between(rest, bracket));
        buffer_puts(out, "\\u003c");
        rest = bracket + 1;
    }
    buffer_append(out, text_between(rest, end));
    buffer_puts(out, "</script>\n");
}

bool report_html_of_text(struct buffer *out, struct buffer *run_json, struct text samples_json)
{
    const json_t *run = run_excerpt(out->arena, run_json);
    struct run_text shown;
    if (!run || !run_text_build(out->arena, run, false, &shown)) {
        return false;
    }
    const char *title =
        arena_printf(out->arena, "Evaluation%s%s", *shown.subject ? " of " : "", shown.subject);
    if (!title) {
        return false;
    }
    document_open(out, &report, text_of(title));
    buffer_puts(out, "<main id=\"report\" class=\"plain\">\n");
    write_element(out, "h1", title);
    write_element(out, "p", shown.id);
    write_element(out, "p", shown.terms);
    write_verdict(out, &shown);
    write_values(out, &shown);
    write_warnings(out, &shown.warnings);
    buffer_puts(out, "<p>Open this file in a browser for the plots, the samples and the protocol."
                     "</p>\n</main>\n");
    write_data(out, "run-data", buffer_text(run_json));
    write_data(out, "sample-data", samples_json);
    document_close(out, &report);
    return !out->failed;
}

bool report_html(struct buffer *out, const json_t *run, const json_t *samples)
{
    struct buffer run_json = {.arena = out->arena};
    struct buffer samples_json = {.arena = out->arena};
    json_write(&run_json, run, 0);
    json_write(&samples_json, samples ? samples : json_null(), 0);
    return !samples_json.failed && report_html_of_text(out, &run_json, buffer_text(&samples_json));
}

bool report_html_policy(struct buffer *out)
{
    document_policy(out, &report);
    return !out->failed;
}
