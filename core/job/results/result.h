/* All the values of one metric in a run. A job fills these types as it measures, and a stored run
 * is read back into them, so checks and comparisons treat both alike. */
#pragma once

#include "core/base/intern.h"
#include "core/base/warnings.h"
#include "core/metrics/metric.h"

/* A score in one bootstrap resample. */
struct resampled_score {
    double value; /* NaN if it is undefined */
    double samples;
};

/* The values of classes or groups, by name. */
struct value_map {
    const struct intern *names; /* NULL if there are none */
    struct metric_value *values;
};

/* A metric's value on all units or on one group, or that of one class among them. */
struct metric_value {
    struct score score;                /* the value is NaN exactly when there is a reason */
    size_t units;                      /* for a bootstrap: how many are independent of each other */
    const struct warning *warnings;    /* the blocking ones that the job does not accept */
    const char *no_interval;           /* if set, why it can have no confidence bounds */
    struct resampled_score *resamples; /* as many as any threshold on it needs, or NULL */
    struct value_map classes;
};

struct slice_values {
    const char *name;
    uint64_t fingerprint; /* of which units are in which group */
    struct value_map groups;
};

/* One metric on one prediction set. */
struct set_values {
    struct metric_value overall;
    struct slice_values *slices; /* those that were measured */
    size_t slice_count;
    const char *basis;   /* see struct metric_output */
    const char *missing; /* if set, why the prediction set has no values */

    /* For a variant. Any of them may be NULL. */
    const char *transform;
    const json_t *severity;
    const char *incomparable; /* why it cannot be compared with the clean values */
};

struct result {
    const char *key;
    const char *metric; /* the full name */
    const char *version;
    const char *dataset;
    const struct family *family; /* NULL if this build lacks the metric */
    enum direction direction;
    const json_t *config;
    const json_t *protocol;
    bool has_truth; /* else no input could be read */
    uint64_t truth_fingerprint;
    bool coverage_unknown; /* these two are as in struct dataset */
    size_t units_with_predictions;

    struct set_values clean;
    const struct intern *variant_names; /* NULL if there are no variants */
    struct set_values *variants;
};

/* Which of a result's values is meant. Zeroed, it is the clean value on all units. */
struct value_key {
    const char *variant;
    const char *slice;
    struct text group;      /* of `slice` */
    struct text class_name; /* its data is NULL for all classes together */
};

/* What a key asked for that a result lacks. */
enum key_miss {
    MISS_NONE,
    MISS_VARIANT,
    MISS_SLICE,
    MISS_GROUP,
    MISS_CLASS
};

static inline size_t name_count(const struct intern *names)
{
    return names ? names->count : 0;
}

static inline struct metric_value value_undefined(const char *reason)
{
    return (struct metric_value){.score = score_undefined(reason, 0)};
}

/* Each returns NULL if there is none of that name. A NULL `variant` names the clean values. */
struct metric_value *value_map_find(struct value_map map, struct text name);
const struct set_values *result_set(const struct result *result, const char *variant);
const struct slice_values *set_slice(const struct set_values *set, const char *name);

/* The value at `key`, or an undefined one that says what is absent. `miss` may be NULL. */
struct metric_value result_value_at(const struct result *result, struct value_key key,
                                    enum key_miss *miss);
