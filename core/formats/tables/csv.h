/* Delimited text. A workbook's sheet is turned into such text too, so that both follow one set of
 * rules for titles, headers and blank rows. */
#pragma once

#include "core/formats/tables/reader.h"

/* Bytes that XML cannot hold. In a sheet's text the first stands for a line break within a cell, so
 * that line numbers stay row numbers. The second starts a cell that has no value. */
enum {
    SHEET_LINE_BREAK = 1,
    SHEET_BAD_CELL = 2
};

struct csv_layout {
    struct source *text;
    bool is_sheet;
    bool has_sheet_marks;

    char delimiter;
    size_t body_offset;  /* the bytes before the first row */
    uint64_t first_line; /* of the first row */
    size_t least_width;  /* up to the last column that has a name */
};

/* Sets the reader's names and the rest of its layout, whose first three fields are set. */
bool csv_read_header(const struct context *context, struct table_reader *reader,
                     struct error *error);
bool csv_read_rows(const struct context *context, struct table_reader *reader, struct error *error);

/* Converts the stream from the dataset's `encoding`, if it applies. */
bool csv_decode(const struct table_reader *reader, struct stream *stream, struct error *error);
