/* A run as a pull request's comment. Users' text never starts a line, where GitLab would obey
 * "/merge", and never becomes markup, a link or a mention. */
#include <ctype.h>

#include "server/reports/outline.h"
#include "server/reports/reports.h"

/* GitHub refuses a comment past 65,536 characters. A section ends with the entry that takes it past
 * its share; the shares leave room for that entry. */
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
    buffer_puts(out, " |\n");
}

static void write_remainder(struct buffer *out, size_t shown, size_t count)
{
    if (shown < count) {
        buffer_printf(out, "\nThe full report has %zu more.\n", count - shown);
    }
}

static const char *const marks[] = {
    [OUTLINE_FAIL] = "❌", [OUTLINE_NA] = "⚠️", [OUTLINE_PASS] = "✅"};

/* Failures come first, so that they are the last to be cut. */
static void write_checks(struct buffer *out, const struct outline *outline)
{
    buffer_puts(out, "\n| Verdict | Check | Observed | Reason |\n|---|---|--:|---|\n");
    size_t end = out->size + CHECKS_BYTES;
    size_t shown = 0;
    for (enum outline_verdict verdict = OUTLINE_FAIL; verdict <= OUTLINE_PASS; verdict++) {
        for (size_t i = 0; i < outline->check_count && out->size < end; i++) {
            const struct outline_check *check = &outline->checks[i];
            if (check->verdict == verdict) {
                buffer_printf(out, "| %s %s", marks[verdict], outline_verdict_word(verdict));
                write_cells(out, check->title, check->observed, check->reason);
                shown++;
            }
        }
    }
    write_remainder(out, shown, outline->check_count);
}

static void write_results(struct buffer *out, const struct outline *outline)
{
    buffer_puts(out, "\n| Metric | Value | Samples | Note |\n|---|--:|--:|---|\n");
    size_t end = out->size + RESULTS_BYTES;
    size_t shown = 0;
    for (; shown < outline->row_count && out->size < end; shown++) {
        const struct outline_row *row = &outline->rows[shown];
        buffer_puts(out, row->is_part ? "| ↳ " : "| ");
        write_text(out, row->label);
        write_cells(out, row->value, row->samples, row->note);
    }
    write_remainder(out, shown, outline->row_count);
}

static void write_list(struct buffer *out, const char *label, const struct outline_lines *lines)
{
    buffer_puts(out, lines->count > 0 ? "\n" : "");
    size_t end = out->size + LIST_BYTES;
    size_t shown = 0;
    for (; shown < lines->count && out->size < end; shown++) {
        buffer_printf(out, "- **%s:** ", label);
        write_text(out, lines->items[shown]);
        buffer_puts(out, "\n");
    }
    write_remainder(out, shown, lines->count);
}

bool report_summary(struct buffer *out, const json_t *run)
{
    struct outline outline;
    if (!outline_build(out->arena, run, false, &outline)) {
        return false;
    }
    buffer_printf(out, "### %s %s: ", marks[outline.verdict], outline_word(&outline));
    write_text(out, outline.headline);
    buffer_printf(out, "\n\nAssay run%s", *outline.subject ? " of " : "");
    write_text(out, outline.subject);
    buffer_puts(out, *outline.id ? " (" : "");
    write_text(out, outline.id);
    buffer_puts(out, *outline.id ? ").\n" : ".\n");
    write_list(out, "Fault", &outline.validation);
    if (outline.check_count > 0) {
        write_checks(out, &outline);
    }
    if (outline.row_count > 0) {
        write_results(out, &outline);
    }
    write_list(out, "Warning", &outline.warnings);
    return !out->failed;
}
