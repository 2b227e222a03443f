/* Order statistics of a column, and rows put in the order of a key. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* A column's values over some rows, ascending. Weights play no part. In a resample, a value is
 * repeated as often as its row was drawn. */
struct sorted_column {
    size_t size;          /* counting repeats */
    const double *values; /* without repeats */
    size_t count;
    const uint32_t *ends; /* in a resample: the running total of the repeats */
};

/* `rows` are the scope's, or a subset that lives as long as the scope's selection. All resamples
 * share one sort. */
bool sorted_column_get(const struct scope *scope, const struct weighted_rows *rows,
                       const double *column, struct sorted_column *sorted, struct error *error);

/* The value at a position below `size`. */
double sorted_column_at(const struct sorted_column *sorted, size_t position);

/* Interpolates linearly at position level * (size - 1), as numpy.quantile does. */
double sorted_column_quantile(const struct sorted_column *sorted, double level);

/* For each value, how many of the rising `edges[1 .. bin_count)` are strictly below it. */
void sorted_find_bins(const double *edges, uint32_t bin_count, const double *values, size_t count,
                      uint32_t *bins);

/* The selected rows by group, then time, then row number. Either column may be NULL. */
bool sorted_by_group_and_time(const struct weighted_rows *rows, const struct column *group,
                              const struct column *time, const uint32_t **ordered,
                              struct error *error);
