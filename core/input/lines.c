#include "core/input/lines.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/cpu.h"
#include "core/base/locale_number.h"
#include "core/base/number.h"
#include "core/input/short_decimals.h"

enum {
    BLANK = 1,
    SEPARATOR = 2,
    LINE_END = 4,
    COMMENT = 8,
    RETURN = 16,
    FIELD_END = BLANK | SEPARATOR | LINE_END
};

static const unsigned char kinds[256] = {
    [' '] = BLANK,     ['\t'] = BLANK,    [','] = SEPARATOR,
    [';'] = SEPARATOR, ['\n'] = LINE_END, ['\r'] = LINE_END | RETURN,
    ['#'] = COMMENT};

static inline bool is_at(const char *at, const char *end, unsigned kind)
{
    return (at < end ? kinds[(unsigned char)*at] : LINE_END) & kind;
}

static inline const char *skip_while(const char *at, const char *end, unsigned kind)
{
    while (is_at(at, end, kind)) {
        at++;
    }
    return at;
}

/* `kind` includes LINE_END, which the end of the text counts as. */
static inline const char *skip_until(const char *at, const char *end, unsigned kind)
{
    while (!is_at(at, end, kind)) {
        at++;
    }
    return at;
}

/* A spreadsheet's #REF! is no comment. */
static bool is_failed_cell(const char *at, const char *end)
{
    return is_spreadsheet_error(text_between(at, skip_until(at, end, FIELD_END)));
}

static inline bool is_field(const char *at, const char *end)
{
    return !is_at(at, end, LINE_END | COMMENT) ||
           (is_at(at, end, COMMENT) && is_failed_cell(at, end));
}

static inline const char *skip_separator(const char *at, const char *end)
{
    at = skip_while(at, end, BLANK);
    if (!is_at(at, end, SEPARATOR)) {
        return at;
    }
    at = skip_while(at + 1, end, BLANK);
    const char *content = skip_while(at, end, BLANK | SEPARATOR);
    return content != at && is_at(content, end, LINE_END) ? content : at;
}

/* CRs before an LF belong to it; others each end a line. */
static void leave_line(struct lines *lines)
{
    const char *returns = skip_until(lines->at, lines->end, LINE_END);
    const char *after = skip_while(returns, lines->end, RETURN);
    bool has_newline = after < lines->end && *after == '\n';
    lines->line += has_newline ? 1 : (uint64_t)(after - returns);
    lines->at = after + has_newline;
}

bool lines_next(struct lines *lines)
{
    if (lines->line_begin) {
        leave_line(lines);
    }
    lines->fields_read = 0;
    for (; lines->at < lines->end; leave_line(lines)) {
        lines->at = lines->line_begin = skip_while(lines->at, lines->end, BLANK);
        const char *content = skip_while(lines->at, lines->end, BLANK | SEPARATOR);
        if (is_field(content, lines->end)) {
            return true;
        }
    }
    return false;
}

bool lines_has_field(const struct lines *lines)
{
    return is_field(lines->at, lines->end);
}

struct text lines_field(struct lines *lines)
{
    if (!lines_has_field(lines)) {
        return TEXT("");
    }
    const char *begin = lines->at;
    const char *end = skip_until(begin, lines->end, FIELD_END);
    lines->at = skip_separator(end, lines->end);
    lines->fields_read++;
    return text_between(begin, end);
}

struct text lines_unquote(struct text field)
{
    bool is_quoted = field.size >= 2 && field.data[0] == '"' && field.data[field.size - 1] == '"';
    return is_quoted ? (struct text){field.data + 1, field.size - 2} : field;
}

/* The next field, which is not a bare number. */
static bool read_quoted_number(struct lines *lines, double *value, struct error *error)
{
    struct text field = lines_unquote(lines_field(lines));
    return number_parse(field.data, field.size, value) ||
           FAIL(error, "line %" PRIu64 ", field %zu: expected a finite number, found \"%.*s\"",
                lines->line, lines->fields_read, TEXT_ARGS(field));
}

bool lines_numbers(struct lines *lines, double *values, size_t capacity, size_t *count,
                   struct error *error)
{
    const char *end = lines->end;
    size_t read = 0;
    for (; read < capacity && is_field(lines->at, end); read++) {
        const char *after = number_scan(lines->at, end, '.', &values[read]);
        if (after && is_at(after, end, FIELD_END) && isfinite(values[read])) {
            /* Nearly always one separator is followed by the next number. */
            bool is_plain = end - after > 1 && !is_at(after, end, LINE_END) && after[1] >= '-' &&
                            after[1] <= '9';
            lines->at = is_plain ? after + 1 : skip_separator(after, end);
            lines->fields_read++;
        } else if (!read_quoted_number(lines, &values[read], error)) {
            return false;
        }
    }
    *count = read;
    return true;
}

bool lines_padded_numbers(struct lines *lines, double *values, size_t capacity, size_t *count,
                          struct error *error)
{
    const char *after = lines->at;
    size_t read = short_decimals_read(lines->at, values, capacity, &after);
    /* In JSON, a list goes on after a line that ends with a comma. */
    if (read > 0 && is_at(after, lines->end, FIELD_END) &&
        !memchr(lines->at, '\n', (size_t)(after - lines->at))) {
        lines->at = skip_separator(after, lines->end);
        lines->fields_read += read;
    } else {
        read = 0;
    }
    if (!lines_numbers(lines, values + read, capacity - read, count, error)) {
        return false;
    }
    *count += read;
    return true;
}

struct text lines_text(const struct lines *lines)
{
    return text_trim(text_between(lines->line_begin, skip_until(lines->at, lines->end, LINE_END)));
}

VECTORISED static bool has_lone_return(const char *text, size_t size)
{
    unsigned char found = 0;
    for (size_t i = 1; i < size; i++) {
        found |= (text[i - 1] == '\r') & (text[i] != '\n');
    }
    return found || text[size - 1] == '\r';
}

void lines_normalise_ends(char *text, size_t size, bool is_last)
{
    char *end = text + size;
    char *at = memchr(text, '\r', size);
    if (!at || !has_lone_return(at, (size_t)(end - at))) {
        return;
    }
    for (; at; at = memchr(at, '\r', (size_t)(end - at))) {
        char *run = at;
        while (at < end && *at == '\r') {
            at++;
        }
        if (at == end ? is_last : *at != '\n') {
            memset(run, '\n', (size_t)(at - run));
        }
    }
}
