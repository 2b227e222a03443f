/* The report holds the run twice: in brief as plain HTML, for mail previews and artifact viewers
 * that run no scripts, and in full as JSON, which server/web/report.js draws in its place. */
#include "server/reports/html.h"

#include "core/base/number.h"
#include "server/reports/document.h"

static const struct document report = {
    .style = "report.css", .script = "report.js", .connect_to = "'none'"};

/* Empty where the field is absent or null. */
static struct text field(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_string(value)
               ? (struct text){json_string_value(value), json_string_length(value)}
               : TEXT("");
}

static void write_element(struct buffer *out, const char *tag, struct text content)
{
    buffer_printf(out, "<%s>", tag);
    document_escape(out, content);
    buffer_printf(out, "</%s>", tag);
}

static void write_number_cell(struct buffer *out, const json_t *number)
{
    buffer_printf(out, "<td>%s</td>",
                  json_is_number(number) ? number_brief(json_number_value(number)).text : "n/a");
}

static const char *verdict_words(const json_t *holder)
{
    const struct text verdict = field(holder, "verdict");
    if (text_is(verdict, "pass")) {
        return "&#10003; Pass";
    }
    return text_is(verdict, "fail") ? "&#10007; Fail" : "? N/A";
}

static void write_verdict(struct buffer *out, const json_t *run)
{
    buffer_printf(out, "<h2>Verdict: %s</h2>\n", verdict_words(run));
    const json_t *error = json_object_get(run, "error");
    const json_t *checks = json_object_get(run, "checks");
    if (json_is_object(error)) {
        write_element(out, "h3", field(error, "title"));
        write_element(out, "p", field(error, "detail"));
    } else if (json_array_size(checks) == 0) {
        buffer_puts(out, "<p>The job set no thresholds, so nothing was judged.</p>");
    }
    buffer_puts(out, "<ul>\n");
    size_t index;
    const json_t *check;
    json_array_foreach (checks, index, check) {
        buffer_printf(out, "<li><strong>%s:</strong> ", verdict_words(check));
        document_escape(out, field(check, "reason"));
        buffer_puts(out, "</li>\n");
    }
    buffer_puts(out, "</ul>\n");
}

static void write_value_row(struct buffer *out, const char *key, const char *variant,
                            const json_t *measured, struct text unit)
{
    buffer_puts(out, "<tr>");
    write_element(out, "td", text_of(key));
    write_element(out, "td", text_of(variant));
    write_number_cell(out, json_object_get(measured, "value"));
    write_element(out, "td", unit);
    write_number_cell(out, json_object_get(measured, "samples"));
    write_element(out, "td", field(measured, "reason"));
    buffer_puts(out, "</tr>\n");
}

static void write_values(struct buffer *out, json_t *results)
{
    if (json_object_size(results) == 0) {
        return;
    }
    buffer_puts(out, "<h2>Values</h2>\n<table>\n<tr><th>Metric</th><th>Variant</th><th>Value</th>"
                     "<th>Unit</th><th>Samples</th><th>Note</th></tr>\n");
    const char *key;
    const json_t *result;
    json_object_foreach (results, key, result) {
        const struct text unit = field(result, "unit");
        write_value_row(out, key, "", result, unit);
        json_t *variants = json_object_get(result, "variants");
        const char *name;
        const json_t *variant;
        json_object_foreach (variants, name, variant) {
            write_value_row(out, key, name, variant, unit);
        }
    }
    buffer_puts(out, "</table>\n");
}

static void write_warnings(struct buffer *out, const json_t *warnings)
{
    if (json_array_size(warnings) > 0) {
        buffer_puts(out, "<h2>Warnings</h2>\n");
    }
    size_t index;
    const json_t *warning;
    json_array_foreach (warnings, index, warning) {
        write_element(out, "p", field(warning, "message"));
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

static struct text title_of(struct buffer *title, const json_t *run)
{
    const struct text model = field(run, "model");
    const struct text version = field(run, "model_version");
    buffer_puts(title, model.size > 0 ? "Evaluation of " : "Evaluation");
    buffer_append(title, model);
    buffer_puts(title, version.size > 0 ? ", version " : "");
    buffer_append(title, version);
    return buffer_text(title);
}

bool report_html(struct buffer *out, const json_t *run, const json_t *samples)
{
    struct buffer title_buffer = {.arena = out->arena};
    const struct text title = title_of(&title_buffer, run);
    document_open(out, &report, title);
    buffer_puts(out, "<main id=\"report\" class=\"plain\">\n");
    write_element(out, "h1", title);
    write_element(out, "p", field(run, "id"));
    write_verdict(out, run);
    write_values(out, json_object_get(run, "results"));
    write_warnings(out, json_object_get(run, "warnings"));
    buffer_puts(out, "<p>Open this file in a browser for the plots, the samples and the protocol."
                     "</p>\n</main>\n");
    write_data(out, "run-data", run);
    write_data(out, "sample-data", samples ? samples : json_null());
    document_close(out, &report);
    return !out->failed && !title_buffer.failed;
}

bool report_html_policy(struct buffer *out)
{
    document_policy(out, &report);
    return !out->failed;
}
