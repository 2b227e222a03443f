/* The state of a job while it is evaluated.
 *
 * Prediction sets are loaded, measured and freed one after another, and only their values are kept.
 * Resamples depend on nothing but the seed and the units, so those of two prediction sets pair up
 * by index without both being in memory. */
#pragma once

#include "core/job/measure/groups.h"
#include "core/job/measure/progress.h"
#include "core/job/results/baseline.h"

/* One of the job's datasets, read as one kind of data. */
struct loaded_dataset {
    size_t index; /* in the job's datasets */
    enum data_kind kind;
    const struct dataset
        *base; /* the first prediction set that loaded; the others share its units */
    bool base_is_clean;
    const struct warning *base_warnings; /* they may be about the truth, which all the sets share */
    const uint64_t *unit_keys;           /* for a bootstrap: see bootstrap.h */
    struct slice_groups slices[JOB_SLICE_LIMIT];
    size_t slice_count; /* only the main dataset has any */
};

struct measured_metric {
    struct job_metric spec;
    struct loaded_dataset *dataset;
    const char *companion_of; /* the key of the metric that added it: see metric_list.h */
    json_t *resolved;         /* the settings that the metric added to its protocol */
    struct result result;
    struct baseline champion;
    struct result champion_again; /* its `clean` values, from reading its predictions again */
};

struct evaluation {
    const struct context *context;
    const struct job *job;
    const struct job_host *host;
    struct progress *progress;
    struct loaded_dataset *datasets;
    size_t dataset_count;
    struct measured_metric *metrics; /* the job's in order, then companions */
    size_t metric_count;
    struct intern variant_names;

    const struct inference_result *inferred;
    const struct warning *inference_warnings;
    const json_t *champion; /* the stored run that `compare_to` names, or NULL */
    struct run_results champion_results;

    size_t value_count, part_count, byte_count; /* the run's size: see run_size.h */
    json_t *inputs;                             /* the run's; owned by the arena */
    json_t *details;                            /* likewise */
};

/* A job's inputs once they are opened. Any of them may be NULL. */
struct input_sources {
    struct source *truth;
    struct source *predictions;
    struct source *table;
    struct source *history;
    struct source *images;
};

/* The clean predictions of a dataset, a variant's, or the champion's. */
struct prediction_set {
    size_t dataset_index;
    const struct job_variant *variant;
    bool is_champion;
    const char *label; /* for warnings and progress; NULL for the main dataset's clean set */
    struct job_inputs inputs;
    struct input_sources sources;
    const struct config *options; /* by kind of data; NULL: the job's */
    const char *missing;          /* if set, why it has no values */
    const char *sha256;           /* if set, the digest that its predictions must have */

    /* From prediction_set_measure() until prediction_set_free(). */
    struct context context;
    struct scope scopes[DATA_KIND_COUNT];
};

static inline bool set_is_clean(const struct prediction_set *set)
{
    return !set->variant && !set->is_champion;
}

/* Where the metric's values for this prediction set go. */
static inline struct set_values *values_of_set(const struct job *job,
                                               struct measured_metric *metric,
                                               const struct prediction_set *set)
{
    if (set->variant) {
        return &metric->result.variants[set->variant - job->variants];
    }
    return set->is_champion ? &metric->champion_again.clean : &metric->result.clean;
}
