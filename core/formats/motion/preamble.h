/* The start of a file of number rows: the titles, comments and header above its first row, and what
 * that row looks like. Formats are recognised by it. */
#pragma once

#include <stdint.h>

#include "core/base/text.h"

struct preamble {
    /* The last line above the first row, without its '#'. It is empty if there is none. */
    struct text header;
    bool header_is_comment;

    uint64_t first_line; /* the number of the first row's line */
    size_t field_count;  /* of the first row; 0 if the text has no row */
    double first_number; /* NaN if the row's first field is no number */
    bool has_commas;
};

/* Lines of words count as titles only if a row follows them. Otherwise the first of them is taken
 * for the first row, so that reading it gives an error. */
struct preamble preamble_of(struct text head);

/* Takes the next word of letters, digits, dots and underscores off the front of a header. Units in
 * brackets are skipped. The word is empty at the header's end. */
struct text preamble_next_word(struct text *header);
