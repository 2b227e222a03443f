/* Files with one record of numbers on a line, read on every thread into one array. */
#pragma once

#include "core/base/context.h"
#include "core/formats/motion/preamble.h"
#include "core/input/stream.h"

enum {
    NUMBER_ROW_FIELDS = 32,      /* further fields are checked and counted, and not kept */
    NUMBER_ROW_LIMIT = 200000000 /* lines in one file */
};

struct number_row {
    const double *fields;
    size_t count;
    const char *line; /* as written; the text goes on to a line end or a zero byte */
};

struct row_reader {
    size_t record_size;
    /* If not 0, whatever follows this many fields on a line is passed over. */
    size_t fields_wanted;
    bool rows_are_equally_wide; /* else a row may have another number of fields than the first */
    /* Optional. Refuses a header that names other columns than the format has. */
    bool (*check_header)(const struct preamble *preamble, struct error *error);
    /* Called from several threads at once. Its errors are prefixed with the line. */
    bool (*convert)(const void *user_data, const struct number_row *row, void *record,
                    struct error *error);
    const void *user_data;
};

/* The records are in the file's order, in the context's arena. */
bool number_rows_read(const struct context *context, struct stream *stream,
                      const struct row_reader *reader, void **records, size_t *count,
                      struct error *error);

/* The slow path of number_rows_check_label(), which looks at the field's text. */
bool number_rows_check_written_label(const struct number_row *row, size_t field, const char *name,
                                     struct error *error);

/* Checks that a field is a label such as a frame or an id: a whole number from 0 to 2^53. */
static inline bool number_rows_check_label(const struct number_row *row, size_t field,
                                           const char *name, struct error *error)
{
    double value = row->fields[field];
    return (value >= 0 && value < 0x1p53 && (double)(int64_t)value == value) ||
           number_rows_check_written_label(row, field, name, error);
}
