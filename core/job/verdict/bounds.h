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

struct resamples {
    const double *sorted; /* the resamples in which the estimate was defined */
    size_t count;
    size_t undefined;
    double estimate; /* on the data as it is */
    double units;
    bool is_bounded; /* the metric's range is finite, so no one unit can carry it far */
};

/* Both ends are infinite if too many resamples were undefined. */
struct bounds bounds_of_resamples(const struct resamples *resamples, double confidence);
