/* Order statistics of a column, and rows put in the order of a key. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* A column's values over some rows, ascending. Weights play no part; in a draw
 * a row stands as often as it was drawn. */
struct order {
    size_t size;          /* counting repeats */
    const double *values; /* without repeats */
    size_t count;
    const uint32_t *ends; /* in a draw: how many stand up to and including each value */
};

/* `rows` are the scope's, or some of them in a selection that lives as long as the scope's. Draws
 * share one sort. */
bool order_get(const struct scope *scope, const struct rows *rows, const double *column,
               struct order *order, struct error *error);

/* The value at a position below `size`. */
double order_at(const struct order *order, size_t position);

/* Interpolates linearly at position level * (size - 1), as numpy.quantile does. */
double order_quantile(const struct order *order, double level);

/* For each value, how many of the rising `edges[1 .. bin_count)` are strictly below it. */
void order_find_bins(const double *edges, uint32_t bin_count, const double *values, size_t count,
                     uint32_t *bins);

/* The selected rows by group, then time, then row number. Either column may be NULL. */
bool order_rows(const struct rows *rows, const struct column *group, const struct column *time,
                const uint32_t **ordered, struct error *error);
