/* A run, or a history of runs, in the forms that CI systems and spreadsheets read. Each function
 * appends to `out` and is false only when memory is short. */
#pragma once

#include "core/base/json.h"

/* One test case for each check. Only a run whose verdict is pass has no failure or error. */
bool report_junit(struct buffer *out, const json_t *run);

/* GitHub-flavoured Markdown, short enough for a pull request's comment. */
bool report_summary(struct buffer *out, const json_t *run);

/* One row for each object of the array `items`, and one column for each key that any of them has,
 * in order of first appearance. An object's members get columns such as "tags.branch", and `links`
 * is left out. With no rows, the header has the columns that every run has. No cell is a formula to
 * a spreadsheet. */
bool report_history_csv(struct buffer *out, const json_t *items);

/* A new reference, or NULL when memory is short. */
typedef json_t *(*report_row_getter)(void *data, size_t index);

/* The same, holding one row at a time. Each is asked for twice, and must have the same keys. */
bool report_rows_csv(struct buffer *out, size_t count, report_row_getter get_row, void *data);
