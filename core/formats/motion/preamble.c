#include "core/formats/motion/preamble.h"

#include <ctype.h>
#include <math.h>

#include "core/base/locale_number.h"
#include "core/base/number.h"
#include "core/input/lines.h"

/* Describes the current line as a first row. Returns whether it is a title or a header instead. */
static bool describe_line(struct lines *lines, struct preamble *row)
{
    struct text text = lines_text(lines);
    *row = (struct preamble){.first_line = lines->line,
                             .first_number = NAN,
                             .has_commas = memchr(text.data, ',', text.size) ||
                                           memchr(text.data, ';', text.size)};
    size_t words = 0;
    /* pandas names the columns 0, 1, 2 ... when they have no names. */
    bool counts_columns = true;
    for (; lines_has_field(lines); row->field_count++) {
        struct text field = lines_unquote(lines_field(lines));
        double number = NAN;
        if (!number_parse(field.data, field.size, &number)) {
            words += !is_missing_marker(field) && !is_spreadsheet_error(field);
            number = NAN;
        }
        row->first_number = row->field_count == 0 ? number : row->first_number;
        counts_columns &= number == (double)row->field_count;
    }
    return counts_columns ? row->field_count > 1
                          : isnan(row->first_number) && 2 * words >= row->field_count;
}

static struct text last_line_of(struct text text)
{
    text = text_trim(text);
    const char *start = text.data + text.size;
    while (start > text.data && start[-1] != '\n' && start[-1] != '\r') {
        start--;
    }
    return text_trim(text_between(start, text.data + text.size));
}

struct preamble preamble_of(struct text head)
{
    struct preamble first = {0};
    struct text title = {0};
    for (struct lines lines = lines_of(head, 1); lines_next(&lines);) {
        struct preamble row;
        struct text line = lines_text(&lines);
        if (describe_line(&lines, &row)) {
            first = first.field_count ? first : row;
            title = isnan(row.first_number) ? line : TEXT("");
            continue;
        }
        struct text above = last_line_of(text_between(head.data, line.data));
        row.header_is_comment = text_starts_with(above, "#");
        row.header = row.header_is_comment ? (struct text){above.data + 1, above.size - 1} : title;
        return row;
    }
    return first;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '.';
}

struct text preamble_next_word(struct text *header)
{
    size_t start = 0;
    for (bool in_unit = false; start < header->size; start++) {
        char byte = header->data[start];
        in_unit = byte == '[' || byte == '(' || (in_unit && byte != ']' && byte != ')');
        if (!in_unit && is_in_word(byte)) {
            break;
        }
    }
    size_t end = start;
    while (end < header->size && is_in_word(header->data[end])) {
        end++;
    }
    if (end == start) {
        return TEXT("");
    }
    struct text word = {header->data + start, end - start};
    *header = (struct text){header->data + end, header->size - end};
    return word;
}
