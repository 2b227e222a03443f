/* A binned line chart of one function of the rows against another. */
#pragma once

#include "core/metrics/tabular/row_function.h"

enum {
    TREND_BINS = 16
};

enum trend_field {
    TREND_X,
    TREND_Y,
    TREND_WEIGHT,
    TREND_FIELDS
};

static const double TREND_FINEST = 1e-9; /* a resolution that hides only floating-point error */

/* The rows fall into bins of about equal size by x. Each point is a bin's mean x, its mean y and
 * its weight, by rising x. */
struct trend {
    double points[TREND_BINS][TREND_FIELDS];
    size_t count;
};

/* Rows whose x is not finite are left out. Bins whose x differs by at most `resolution` times its
 * size become one point. */
bool trend_find(const struct weighted_rows *rows, struct row_function x, struct row_function y,
                double resolution, struct trend *trend, struct error *error);

/* Adds the trend to a chart of lines. */
bool trend_plot(json_t *chart, const struct trend *trend);

/* Adds the line y = x over the trend's range. There must be a point. */
bool trend_plot_diagonal(json_t *chart, const struct trend *trend, struct text name);
