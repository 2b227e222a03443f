#include "core/metrics/chart.h"

#include <math.h>

/* Nine digits are finer than any plot, and keep runs small and quick to write. */
static json_t *plotted(double value)
{
    if (!isfinite(value) || value == trunc(value)) {
        return json_of_count(value);
    }
    double scale = pow(10, fmin(fmax(8 - floor(log10(fabs(value))), 3), 22));
    return json_of_number(round(value * scale) / scale);
}

static json_t *with_numbers(json_t *row, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_push(&row, plotted(numbers[i]));
    }
    return row;
}

static json_t *rows_of(const double *numbers, size_t count, size_t width)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_push(&rows, with_numbers(json_array(), numbers + i * width, width));
    }
    return rows;
}

json_t *chart_lines(const char *title, const char *x_label, const char *y_label,
                    enum chart_frame frame)
{
    static const char *const frames[] = {
        [FRAME_FREE] = "free",
        [FRAME_UNIT_SQUARE] = "unit_square",
        [FRAME_UNIT_DIAGONAL] = "unit_diagonal",
        [FRAME_EQUAL_SCALE] = "equal_scale",
    };
    return json_pack("{ss so so so ss s[]}", "type", "lines", "title", json_of_string(title),
                     "x_label", json_of_string(x_label), "y_label", json_of_string(y_label),
                     "frame", frames[frame], "series");
}

bool chart_add_series(json_t *chart, struct text name, const double *points, size_t count,
                      size_t width)
{
    json_t *series =
        json_pack("{so so}", "name", json_of_text(name), "points", rows_of(points, count, width));
    return json_array_append_new(json_object_get(chart, "series"), series) == 0;
}

json_t *chart_matrix(const char *title, const struct text *labels, const double *counts,
                     size_t size)
{
    json_t *names = json_array();
    for (size_t i = 0; i < size; i++) {
        json_push(&names, json_of_text(labels[i]));
    }
    return json_pack("{ss so so so}", "type", "matrix", "title", json_of_string(title), "labels",
                     names, "counts", rows_of(counts, size, size));
}

json_t *chart_table(const char *title, const char *const *columns, bool as_bars)
{
    return json_pack("{ss so so s[]}", "type", as_bars ? "bars" : "table", "title",
                     json_of_string(title), "columns", json_of_strings(columns), "rows");
}

bool chart_add_row(json_t *chart, struct text name, const double *numbers, size_t count)
{
    json_t *row = with_numbers(json_pack("[o]", json_of_text(name)), numbers, count);
    return json_array_append_new(json_object_get(chart, "rows"), row) == 0;
}

bool chart_finish(json_t *built, bool filled, json_t **chart, struct error *error)
{
    if (!built || !filled) {
        json_decref(built);
        return FAIL_MEMORY(error);
    }
    *chart = built;
    return true;
}
