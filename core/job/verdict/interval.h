/* Chooses the method for a part's confidence bounds (exact or bootstrap), or says why its values
 * are too few for any. */
#pragma once

#include "core/job/verdict/check_part.h"

/* For a part whose number is defined, under a threshold with a confidence. */
bool interval_find(const struct check *check, struct part_values values,
                   struct confidence_bounds *interval, struct error *error);
