/* Numbers as spreadsheets show them: 1,234.50, 1 234,5, (12), 91%, $0.02, and a true minus sign. */
#pragma once

#include "core/base/text.h"

/* Reads the whole text with `point` ('.' or ',') as its decimal mark. The other mark, a space or an
 * apostrophe may separate thousands. The value may be infinite or NaN. */
bool locale_number_parse(struct text text, char point, double *value);

/* A different bit for each currency sign that the text has. */
unsigned locale_currencies_in(struct text text);

/* Whether the text is empty, or one of the words that programs write for a missing value. */
bool is_missing_marker(struct text text);

/* Whether it is what a spreadsheet writes for a formula that failed, such as #REF!. */
bool is_spreadsheet_error(struct text text);
