/* Opens a job's refs, hands them to a loader, and records in the run what was read. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Opens those of the refs that are set and not yet open. */
bool inputs_open(const struct context *context, const struct job_host *host,
                 const struct job_inputs *inputs, struct input_sources *sources,
                 struct error *error);

/* Adds the sources that were read to `recorded`, which is the run's `inputs`. */
bool inputs_record(json_t *recorded, const struct job_inputs *inputs,
                   const struct input_sources *sources, struct error *error);

/* Loads one prediction set, against the dataset's base if it has one yet. */
bool inputs_load(const struct context *context, const struct job *job,
                 const struct loaded_dataset *loaded, const struct prediction_set *set,
                 struct dataset *dataset, struct error *error);

/* The main dataset's sampled units, from its truth alone. */
bool inputs_list_units(const struct context *context, const struct job *job,
                       const struct input_sources *sources, struct dataset *units,
                       struct error *error);

/* The unit's id, or its number from 0 if it has none. */
json_t *unit_id_to_json(const struct dataset *dataset, size_t unit);
