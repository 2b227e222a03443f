/* Computes a subject's metrics on one loaded branch: whole, by group, and over bootstrap draws. */
#pragma once

#include "core/job/measure/evaluation.h"

bool readings_take(struct evaluation *evaluation, const struct subject *subject, size_t branch,
                   const struct scope *whole, const struct warning *input_warnings,
                   struct error *error);
