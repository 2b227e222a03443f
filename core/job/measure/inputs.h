/* Opens a job's refs, loads them, and records in the run what was read. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Any of them may be NULL. */
struct opened {
    struct source *truth;
    struct source *predictions;
    struct source *table;
};

/* Opens `ref`, if there is one, as "ROLE.KEY". */
bool inputs_open_ref(const struct context *context, const struct job_host *host, const char *role,
                     const char *key, const json_t *ref, struct source **source,
                     struct error *error);

/* Opens those of the refs that are set, and leaves the other sources as they are. */
bool inputs_open(const struct context *context, const struct job_host *host,
                 const struct job_inputs *inputs, struct opened *opened, struct error *error);

/* Adds the source to the run's `inputs`, if there is one and it was read. */
bool inputs_record_ref(json_t *recorded, const char *role, const char *key, const json_t *ref,
                       const struct source *source, struct error *error);
bool inputs_record(json_t *recorded, const struct job_inputs *inputs, const struct opened *opened,
                   struct error *error);

/* Loads one branch of the subject, against its base if it has one yet. `options` has the reading
 * options for each kind of data; NULL: the job's. */
bool inputs_load(const struct context *context, const struct job *job,
                 const struct subject *subject, const struct opened *opened,
                 const struct config *options, struct dataset *dataset, struct error *error);

/* The main dataset's sampled units, from its truth alone. */
bool inputs_list_units(const struct context *context, const struct job *job,
                       const struct opened *opened, struct dataset *units, struct error *error);
