/* A job as it is measured.
 *
 * A branch is one set of predictions for the main dataset: the clean one, a variant, or those of
 * the run to compare to. Branches are loaded, measured and freed one after another, and only their
 * readings are kept. Bootstrap draws depend on nothing but the seed and the group, so two branches'
 * draws pair up by index without both being in memory. */
#pragma once

#include "core/base/intern.h"
#include "core/job/measure/partition.h"

enum {
    CLEAN_BRANCH = 0,
    LEAST_RESAMPLED_UNITS = 30
};

/* A score in one resample. */
struct draw {
    double value; /* NaN if it is undefined */
    double samples;
};

struct class_reading {
    struct text name;
    struct score score;
    struct draw *draws;
};

/* One metric on one branch, for all units or one group. */
struct reading {
    struct score score; /* the value is NaN exactly when there is a reason */
    struct draw *draws; /* as many as any threshold on it needs, or NULL */
    size_t units;
    const struct warning *warnings; /* those that block it */
    const char *doubt;
    const char *no_interval;
    const char *basis;
    struct class_reading *classes;
    size_t class_count;
    struct intern *class_index;
};

/* One metric on one branch. */
struct measurement {
    struct reading whole;
    struct reading **groups;  /* by slicing, then group; NULL where not measured */
    const char *missing;      /* if set, why the branch has no values */
    const char *incomparable; /* if set, why it cannot be set against the clean branch */
};

/* One dataset, read as one kind of data. */
struct subject {
    size_t dataset_index;
    enum data_kind kind;
    const struct dataset *base; /* the first branch that loaded; the others share its units */
    bool base_is_clean;
    const struct warning *base_warnings; /* blocking; they may be about the truth that all share */
    struct partition partitions[JOB_SLICE_LIMIT];
};

struct result {
    struct job_metric spec;
    struct subject *subject;
    const char *companion_of;
    json_t *protocol;             /* what the metric resolved; owned by the arena */
    struct measurement *branches; /* the clean one, each variant, then the champion's */
    double *clean_losses;         /* for its explainer, while variants are to come */
};

struct evaluation {
    const struct context *context;
    const struct job *job;
    const struct job_host *host;
    struct subject *subjects;
    size_t subject_count;
    struct result *results; /* the job's metrics in order, then companions */
    size_t result_count;
    const struct inference_result *inferred;
    const struct warning *inference_warnings; /* blocking */
    const json_t *champion;                   /* the run to compare to, if there is one */
    size_t steps_begun;
    size_t value_count, part_count; /* that the run will have */

    /* Parts of the run, owned by the arena. */
    json_t *inputs;
    json_t *details;
    json_t *samples;
};

static inline size_t champion_branch(const struct job *job)
{
    return job->variant_count + 1;
}

/* NULL for the clean branch and the champion's. */
static inline const struct job_variant *branch_variant(const struct job *job, size_t branch)
{
    return branch >= 1 && branch <= job->variant_count ? &job->variants[branch - 1] : NULL;
}

/* Only the main dataset has variants and slices. */
static inline size_t subject_variant_count(const struct job *job, const struct subject *subject)
{
    return subject->dataset_index == MAIN_DATASET ? job->variant_count : 0;
}

static inline size_t subject_slicing_count(const struct job *job, const struct subject *subject)
{
    return subject->dataset_index == MAIN_DATASET ? job->slicing_count : 0;
}

/* By how many units have predictions in each. A half-written baseline would flatter whatever is
 * compared with it. */
static inline bool looks_half_written(size_t in_baseline, size_t in_other)
{
    return 10 * in_baseline < 9 * in_other;
}

/* Reads and measures every branch. */
bool evaluation_measure(struct evaluation *evaluation, struct error *error);

/* NULL if the reading has no such class. */
static inline struct class_reading *reading_class(const struct reading *reading, struct text name)
{
    uint32_t index = reading->class_index ? intern_find(reading->class_index, name) : INTERN_NONE;
    return index == INTERN_NONE ? NULL : &reading->classes[index];
}
