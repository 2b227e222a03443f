/* Writing for people at a terminal or reading a CI log. */
#pragma once

#include <stdio.h>

#include "core/base/error.h"

/* Prints "assay: MESSAGE" to standard error, made harmless, and returns EXIT_CODE_ERROR. */
int terminal_error(const char *format, ...) PRINTF_LIKE(1);

/* Prints `text` from `column` on, breaking lines at spaces and indenting later ones as far. */
void terminal_wrap(FILE *out, const char *text, int column, int width);
