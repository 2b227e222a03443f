#include "server/commands/run/table.h"

#include <sys/param.h>

#include "server/cli/terminal.h"

enum {
    LABEL_WIDTH_LIMIT = 48,
    PART_INDENT = 2,
    CHECK_INDENT = 6,
    PARTS_SHOWN = 10
};

struct column_widths {
    int label, value, samples;
};

static int label_width(const struct value_row *row)
{
    return terminal_text_width(text_of(row->label)) + (row->is_part ? PART_INDENT : 0);
}

static void widen(struct column_widths *widths, const struct value_row *row)
{
    int label = label_width(row);
    widths->label = MAX(widths->label, label <= LABEL_WIDTH_LIMIT ? label : 0);
    widths->value = MAX(widths->value, (int)strlen(row->value));
    widths->samples = MAX(widths->samples, (int)strlen(row->samples));
}

static void print_row(FILE *out, const struct value_row *row, const struct column_widths *widths)
{
    fprintf(out, "%*s%s%*s  %*s", row->is_part ? PART_INDENT : 0, "", row->label,
            MAX(widths->label - label_width(row), 0), "", widths->value, row->value);
    if (*row->samples || *row->note) {
        fprintf(out, "  %*s%s", widths->samples, row->samples, *row->note ? "  " : "");
    }
    terminal_wrap(out, row->note, widths->label + widths->value + widths->samples + 6,
                  terminal_width(out));
}

static void print_rows(FILE *out, const struct run_text *shown)
{
    static const struct value_row heading = {false, "Metric", "Value", "Samples", ""};
    struct column_widths widths = {0};
    widen(&widths, &heading);
    for (size_t i = 0; i < shown->row_count; i++) {
        widen(&widths, &shown->rows[i]);
    }
    print_row(out, &heading, &widths);
    for (size_t i = 0; i < shown->row_count; i++) {
        print_row(out, &shown->rows[i], &widths);
    }
    fputc('\n', out);
}

static void print_marked(FILE *out, enum shown_verdict verdict, const char *word, const char *text)
{
    static const int colours[] = {[SHOWN_FAIL] = 31, [SHOWN_NA] = 33, [SHOWN_PASS] = 32};
    if (terminal_has_colour(out)) {
        fprintf(out, "\033[1;%dm%-*s\033[0m", colours[verdict], CHECK_INDENT, word);
    } else {
        fprintf(out, "%-*s", CHECK_INDENT, word);
    }
    terminal_wrap(out, text, CHECK_INDENT, terminal_width(out));
}

static void print_indented(FILE *out, const char *text)
{
    fprintf(out, "%*s", CHECK_INDENT, "");
    terminal_wrap(out, text, CHECK_INDENT, terminal_width(out));
}

static void print_check(FILE *out, const struct check_text *check)
{
    print_marked(out, check->verdict, shown_verdict_word(check->verdict), check->named_reason);
    for (size_t i = 0; i < check->notes.count; i++) {
        print_indented(out, check->notes.items[i]);
    }
    for (size_t i = 0; i < check->parts.count && i < PARTS_SHOWN; i++) {
        print_indented(out, check->parts.items[i]);
    }
    if (check->parts.count > PARTS_SHOWN) {
        fprintf(out, "%*sand %zu more, which --json lists\n", CHECK_INDENT, "",
                check->parts.count - PARTS_SHOWN);
    }
}

void table_print(FILE *out, const struct run_text *shown)
{
    if (shown->completed) {
        fprintf(out, "%s\n%s%s\n", shown->subject, shown->terms, *shown->terms ? "\n" : "");
        print_rows(out, shown);
    }
    for (size_t i = 0; i < shown->warnings.count; i++) {
        print_marked(out, SHOWN_NA, "WARN", shown->warnings.items[i]);
    }
    for (size_t i = 0; i < shown->check_count; i++) {
        print_check(out, &shown->checks[i]);
    }
    if (shown->warnings.count + shown->check_count > 0) {
        fputc('\n', out);
    }
    print_marked(out, shown->verdict, run_text_verdict_word(shown), shown->headline);
    for (size_t i = 0; i < shown->validation.count; i++) {
        print_indented(out, shown->validation.items[i]);
    }
}
