/* Resamples a scope's units with replacement. A resample is a count for each unit, so metrics reuse
 * the work that they have already done. */
#pragma once

#include "core/job/measure/evaluation.h"

enum {
    LEAST_RESAMPLED_UNITS = 30
};

/* Gives each unit a key that does not depend on the order of the file: the hash of its cluster,
 * else of its id, else of its content. Units are drawn in order of key. */
bool bootstrap_make_keys(const struct context *context, struct loaded_dataset *dataset,
                         struct error *error);

/* What a bootstrap draws from. Units of one cluster, or with one id, are drawn together. */
struct population {
    const struct scope *scope;
    const struct loaded_dataset *dataset;
    size_t count;    /* of independent units */
    uint32_t *ranks; /* which of them each of the scope's units is in; NULL until it is needed */
};

bool population_create(const struct scope *scope, const struct loaded_dataset *dataset,
                       struct population *population, struct error *error);

/* A value whose `resamples`, and perhaps those of its classes, are to be filled. */
struct bootstrap_target {
    const struct job_metric *spec;
    struct metric_value *value;
    size_t resamples;
    bool by_class;
};

struct bootstrap {
    const struct evaluation *evaluation;
    struct population *population;
    const struct bootstrap_target *targets;
    size_t target_count;
    uint64_t seed;
    double share_of_step; /* for progress */
    /* For each thread, a count for each of the dataset's units. Groups have no unit in common, so
     * several may be resampled at once with the same array. */
    uint32_t *resample_counts;
};

bool bootstrap_run(const struct bootstrap *bootstrap, struct error *error);
