/* One-sided confidence bounds: each end holds, on its own, with the stated confidence. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct bounds {
    double lower;
    double upper;
};

/* Clopper and Pearson's (1934), for `hits` of `trials`. `hits` need not be whole. */
struct bounds bounds_exact(double hits, double trials, double confidence);

/* From the `count` bootstrap draws of an estimate over `units` units. The draws must be sorted,
 * with the `undefined` ones left out. An end is infinite if too many were undefined. */
struct bounds bounds_of_draws(const double *sorted, size_t count, size_t undefined, double estimate,
                              double units, double confidence);
