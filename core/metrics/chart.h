/* The shapes of a run's `details`. Each describes itself, so the page and the report can draw a
 * new detail with no code of their own. Constructors return NULL when memory is short, and the
 * other functions then return false. */
#pragma once

#include "core/base/error.h"
#include "core/base/json.h"

enum {
    CHART_POINT_LIMIT = 200, /* what curves are thinned to */
    CHART_MATRIX_LIMIT = 100 /* classes in a matrix, past which the rarest are pooled */
};

enum chart_frame {
    FRAME_FREE,
    FRAME_UNIT_SQUARE,   /* both axes from 0 to 1 */
    FRAME_UNIT_DIAGONAL, /* the same, with the diagonal drawn */
    FRAME_EQUAL_SCALE    /* a map */
};

/* {"type": "lines", "title", "x_label", "y_label", "frame", "series": [{"name", "points"}]} */
json_t *chart_lines(const char *title, const char *x_label, const char *y_label,
                    enum chart_frame frame);

/* `points` has `count` rows of `width` numbers: x, y, and any more that belong to the point. */
bool chart_add_series(json_t *chart, struct text name, const double *points, size_t count,
                      size_t width);

/* {"type": "matrix", "title", "labels", "counts"}: truth by row, prediction by column. */
json_t *chart_matrix(const char *title, const struct text *labels, const double *counts,
                     size_t size);

/* {"type": "table" or "bars", "title", "columns", "rows": [[name, number ...]]}. `columns` ends
 * with NULL and its first entry heads the names. Bars draw the first number of each row. */
json_t *chart_table(const char *title, const char *const *columns, bool as_bars);
bool chart_add_row(json_t *chart, struct text name, const double *numbers, size_t count);

/* Stores `built` in `*chart` if it was `filled`. Otherwise releases it and reports no memory. */
bool chart_finish(json_t *built, bool filled, json_t **chart, struct error *error);
