/* Has the host make the predictions of a job with `inference`. */
#pragma once

#include "core/job/measure/branch.h"

/* Sets the evaluation's `inferred`, and leaves the truth open in `clean`. */
bool model_calls_make(struct evaluation *evaluation, struct branch *clean, struct error *error);

/* Points a branch at what the calls gave: its predictions, or their log. Does nothing to a branch
 * whose inputs the request names. */
bool model_calls_supply(const struct evaluation *evaluation, struct branch *branch,
                        struct error *error);
