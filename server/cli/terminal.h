/* Prints messages for a terminal or a CI log. */
#pragma once

#include <stdio.h>

#include "core/base/error.h"
#include "core/base/text.h"

/* Prints one line to standard error, made harmless, after all that was printed before. */
void terminal_note(const char *format, ...) PRINTF_LIKE(1);

/* Likewise prints "assay: MESSAGE", and returns EXIT_CODE_ERROR. */
int terminal_error(const char *format, ...) PRINTF_LIKE(1);

/* Whether `out` is a terminal that can redraw a line. */
bool terminal_is_live(FILE *out);

/* Likewise, unless NO_COLOR is set. */
bool terminal_has_colour(FILE *out);

/* In columns; INT_MAX for a file or a pipe, where a line is best left whole. */
int terminal_width(FILE *out);

/* The columns that UTF-8 text takes. */
int terminal_text_width(struct text text);

/* Prints `text` from `column` on and ends the line, breaking at spaces to stay within `width` and
 * indenting later lines as far. */
void terminal_wrap(FILE *out, const char *text, int column, int width);
