/* Lines of plain fields, as in MOT, TUM, YOLO and VOC files. Fields are
 * separated by blanks or by one comma or semicolon with any blanks around it. Blank lines, lines of
 * separators alone and whatever follows a '#' that starts a field are passed over.
 *
 *     struct lines lines = lines_of(text, chunk->position.line);
 *     while (lines_next(&lines)) { ... lines_numbers(&lines, values, 10, &count, error) ... }
 */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

struct lines {
    const char *at; /* the next field, or the end of the line's fields */
    const char *end;
    const char *line_begin; /* NULL before the first line */
    uint64_t line;          /* the current line's number */
    size_t fields_read;     /* on this line */
};

static inline struct lines lines_of(struct text text, uint64_t first_line)
{
    return (struct lines){.at = text.data, .end = text.data + text.size, .line = first_line};
}

/* Leaves the rest of this line for the next one that has a field. False at the end. */
bool lines_next(struct lines *lines);

/* Whether the line has another field. Separators that end a line start none. */
bool lines_has_field(const struct lines *lines);

/* The next field; empty if it is, or if the line has no more. */
struct text lines_field(struct lines *lines);

/* A field without the quotes around it, if it has any. They do not shield separators. */
struct text lines_unquote(struct text field);

/* Reads fields as finite numbers, quoted or not, until the line ends or `capacity` are read. An
 * error names the line and the field. */
bool lines_numbers(struct lines *lines, double *values, size_t capacity, size_t *count,
                   struct error *error);

/* The same, and faster between commas, for text that is followed by STREAM_PADDING zero bytes. */
bool lines_padded_numbers(struct lines *lines, double *values, size_t capacity, size_t *count,
                          struct error *error);

/* The whole of the current line, without the blanks around it. */
struct text lines_text(const struct lines *lines);

/* Turns each CR that ends a line on its own, as in old Mac files, into LF. Unless the text
 * `is_last`, CRs at its very end are left to be judged with what follows. */
void lines_normalise_ends(char *text, size_t size, bool is_last);

/* Gives the line numbers of positions that are asked about in order, with one search a line. */
struct line_counter {
    const char *next_line; /* where it starts, or `end` */
    const char *end;
    uint64_t line;
};

static inline struct line_counter line_counter_of(struct text text, uint64_t first_line)
{
    return (struct line_counter){text.data, text.data + text.size, first_line - 1};
}

static inline uint64_t line_counter_at(struct line_counter *counter, const char *at)
{
    while (counter->next_line <= at && counter->next_line < counter->end) {
        const char *newline =
            memchr(counter->next_line, '\n', (size_t)(counter->end - counter->next_line));
        counter->next_line = newline ? newline + 1 : counter->end;
        counter->line++;
    }
    return counter->line;
}
