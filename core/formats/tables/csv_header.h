/* Finds how delimited text is laid out: its delimiter, and its header beneath any title rows. */
#pragma once

#include "core/formats/tables/rows.h"

struct csv_layout {
    char delimiter;
    size_t body_offset; /* the bytes before the first row */
    size_t least_width; /* up to the last column that has a name */
    struct text header; /* as written */
};

/* Sets the names, `first_line` and `layout` of `rows`. It consumes nothing. */
bool csv_read_header(const struct context *context, struct rows *rows, struct stream *stream,
                     struct error *error);
