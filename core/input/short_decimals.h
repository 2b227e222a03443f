/* Converts the plain decimals that make up most of a model's JSON output, four at a time. */
#pragma once

#include <stddef.h>

/* Reads up to `capacity` JSON numbers from `at` on, which are separated by commas and blanks, and
 * sets `*end` after the last. It stops before one that is long or has an exponent, and reads none
 * on a CPU without AVX2. The text must be padded as a cursor's is. */
size_t short_decimals_read(const char *at, double *values, size_t capacity, const char **end);
