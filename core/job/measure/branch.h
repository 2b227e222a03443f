/* Loads and measures one set of predictions. */
#pragma once

#include "core/job/measure/inputs.h"

struct branch {
    size_t index;
    size_t dataset_index;
    struct job_inputs inputs;
    struct opened opened;
    const struct config *options; /* by kind of data, if it is not read with the job's */
    const char *label;            /* for warnings and progress */
    const char *missing;          /* set beforehand if it has no input */
    const char *doubt;
    const json_t *sha256; /* if set, the digest that its predictions must have */
};

/* `clean` is NULL for a clean branch, whose faults end the job. Any other branch that cannot be
 * read is left with null values and the reason. */
bool branch_measure(struct evaluation *evaluation, struct branch *branch,
                    const struct opened *clean, struct error *error);
