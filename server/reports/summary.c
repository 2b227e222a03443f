/* Writes summary.md. Users' text never starts a line, where GitLab would obey
 * "/merge", and never becomes markup, a link or a mention. */
#include <ctype.h>

#include "server/reports/reports.h"
#include "server/reports/run_text.h"

/* GitHub refuses a comment past 65,536 characters. A section ends with the entry that takes it past
 * its limit; the limits leave room for that entry. */
enum {
    CHECKS_BYTES = 20000,
    RESULTS_BYTES = 12000,
    LIST_BYTES = 4000,
    TEXT_BYTES = 1500
};

static bool is_markup(const char *start, const char *at)
{
    if (*at == '_') {
        return at == start || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    }
    if (*at == '.') {
        return at > start && ascii_lower(at[-1]) == 'w';
    }
    return strchr("\\`*[]<>|~&$", *at) || (*at == ':' && at[1] != ' ');
}

static void write_text(struct buffer *out, const char *text)
{
    size_t end = out->size + TEXT_BYTES;
    for (const char *at = text; *at; at++) {
        if (out->size > end && ((unsigned char)*at & 0xc0) != 0x80) {
            buffer_puts(out, "...");
            return;
        }
        buffer_puts(out, is_markup(text, at) ? "\\" : "");
        buffer_append(out, (struct text){at, 1});
        /* Mentions are found after Markdown is parsed, so only a zero-width space stops one. */
        buffer_puts(out, strchr("@#!", *at) ? "&#8203;" : "");
    }
}

static void write_cells(struct buffer *out, const char *first, const char *second,
                        const char *third)
{
    const char *cells[] = {first, second, third};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buffer_puts(out, " | ");
        write_text(out, cells[i]);
    }
}

static void write_remainder(struct buffer *out, size_t written, size_t count)
{
    if (written < count) {
        buffer_printf(out, "\nThe full report has %zu more.\n", count - written);
    }
}

static const char *const marks[] = {[SHOWN_FAIL] = "❌", [SHOWN_NA] = "⚠️", [SHOWN_PASS] = "✅"};

/* Failures come first, so that they are the last to be cut. */
static void write_checks(struct buffer *out, const struct run_text *shown)
{
    buffer_puts(out, "\n| Verdict | Check | Observed | Reason |\n|---|---|--:|---|\n");
    size_t end = out->size + CHECKS_BYTES;
    size_t written = 0;
    for (enum shown_verdict verdict = SHOWN_FAIL; verdict <= SHOWN_PASS; verdict++) {
        for (size_t i = 0; i < shown->check_count && out->size < end; i++) {
            const struct check_text *check = &shown->checks[i];
            if (check->verdict == verdict) {
                buffer_printf(out, "| %s %s", marks[verdict], shown_verdict_word(verdict));
                write_cells(out, check->title, check->observed, check->reason);
                for (size_t note = 0; note < check->notes.count; note++) {
                    buffer_puts(out, "<br>↳ ");
                    write_text(out, check->notes.items[note]);
                }
                buffer_puts(out, " |\n");
                written++;
            }
        }
    }
    write_remainder(out, written, shown->check_count);
}

static void write_results(struct buffer *out, const struct run_text *shown)
{
    buffer_puts(out, "\n| Metric | Value | Samples | Note |\n|---|--:|--:|---|\n");
    size_t end = out->size + RESULTS_BYTES;
    size_t written = 0;
    for (; written < shown->row_count && out->size < end; written++) {
        const struct value_row *row = &shown->rows[written];
        buffer_puts(out, row->is_part ? "| ↳ " : "| ");
        write_text(out, row->label);
        write_cells(out, row->value, row->samples, row->note);
        buffer_puts(out, " |\n");
    }
    write_remainder(out, written, shown->row_count + shown->omitted_rows);
}

static void write_list(struct buffer *out, const char *label, const struct line_list *lines)
{
    buffer_puts(out, lines->count > 0 ? "\n" : "");
    size_t end = out->size + LIST_BYTES;
    size_t written = 0;
    for (; written < lines->count && out->size < end; written++) {
        buffer_printf(out, "- **%s:** ", label);
        write_text(out, lines->items[written]);
        buffer_puts(out, "\n");
    }
    write_remainder(out, written, lines->count);
}

bool report_summary(struct buffer *out, const json_t *run)
{
    struct run_text shown;
    if (!run_text_build(out->arena, run, false, &shown)) {
        return false;
    }
    buffer_printf(out, "### %s %s: ", marks[shown.verdict], run_text_verdict_word(&shown));
    write_text(out, shown.headline);
    buffer_printf(out, "\n\nAssay run%s", *shown.subject ? " of " : "");
    write_text(out, shown.subject);
    buffer_puts(out, *shown.id ? " (" : "");
    write_text(out, shown.id);
    buffer_puts(out, *shown.id ? ").\n" : ".\n");
    if (*shown.terms) {
        buffer_puts(out, "\n**Terms:** ");
        write_text(out, shown.terms);
        buffer_puts(out, ".\n");
    }
    write_list(out, "Error", &shown.validation);
    if (shown.check_count > 0) {
        write_checks(out, &shown);
    }
    if (shown.row_count > 0) {
        write_results(out, &shown);
    }
    write_list(out, "Warning", &shown.warnings);
    return !out->failed;
}
