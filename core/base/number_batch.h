/* Reads many numbers at once, faster than one by one where the CPU has AVX2. */
#pragma once

#include "core/base/text.h"

/* number_scan() on each text, all of which must be the number: a text that is not one gets NaN.
 * Returns whether any value is NaN. */
bool number_batch_scan(const struct text *texts, size_t count, char point, double *values);
