/* Judges a measured job and writes its run. */
#pragma once

#include "core/job/samples/samples.h"

/* `*run` is the caller's. */
bool run_write(const struct evaluation *evaluation, const struct run_samples *samples, json_t **run,
               struct error *error);

/* A run's `sample`. Either argument may be NULL. */
json_t *sample_to_json(const struct sample *sample, const struct dataset *units);
