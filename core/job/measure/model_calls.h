/* Has the host make the predictions of a job with `inference`. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Sets the evaluation's `inferred`, and leaves the truth and the images open in `clean`. */
bool model_calls_make(struct evaluation *evaluation, struct prediction_set *clean,
                      struct error *error);

/* Points a prediction set at what the calls gave: its predictions, or their log. Does nothing to
 * one whose inputs the request names. */
bool model_calls_supply(const struct evaluation *evaluation, struct prediction_set *set,
                        struct error *error);
