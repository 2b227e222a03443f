/* A checked request. Everything borrows from the request's JSON. */
#pragma once

#include "core/base/warnings.h"
#include "core/job/inference.h"
#include "core/job/job.h"
#include "core/loaders/loader.h"
#include "core/metrics/metric.h"

#define EVERY "*"
#define NOT_SET SIZE_MAX

enum {
    MAIN_DATASET = 0,
    SLICE_COLUMN_LIMIT = 2
};

/* Refs, any of them NULL. */
struct job_inputs {
    const char *path; /* where they stand in the request, such as "variants.fog" */
    const json_t *truth;
    const json_t *predictions;
    const json_t *table;
    const json_t *history;
    const json_t *images;
};

struct job_dataset {
    const char *name;
    struct job_inputs inputs;
    bool is_call_log;            /* the model's calls, which have no ref until they are made */
    bool holds[DATA_KIND_COUNT]; /* the kinds of data that its metrics need */
    struct config options[DATA_KIND_COUNT];
};

struct job_variant {
    const char *name;
    struct job_inputs inputs;
    const char *transform;
    const json_t *severity;
};

struct job_metric {
    const struct metric *metric;
    const struct family *family;
    const char *full_name;
    const char *key;
    const json_t *written_config; /* may be NULL */
    struct config config;
    enum direction direction;
    size_t dataset;
    const struct threshold *thresholds; /* the first of those on it */

    /* These shape `normalized` and the run's score only. */
    double weight;
    double scale_min, scale_max;
    bool inverted;
};

/* One column's groups, or the intersections of two columns' groups. */
struct job_slice {
    const char *name;
    size_t columns[SLICE_COLUMN_LIMIT]; /* indexes into the job's slice_columns */
    size_t column_count;
};

enum limit_kind {
    LIMIT_RANGE,
    LIMIT_DEGRADATION_PERCENT,
    LIMIT_GAP,
    LIMIT_REGRESSION,
    LIMIT_REGRESSION_PERCENT
};

struct threshold {
    const json_t *written;
    const struct threshold *next; /* on the same result */
    size_t metric;
    enum limit_kind kind;
    double min, max; /* on the observed number; infinite where there is none */

    /* Each of these is a name, EVERY, or unset. */
    const char *class_name;
    const char *variant;
    size_t slice;
    const char *groups[SLICE_COLUMN_LIMIT]; /* in the order of the slice's columns */

    double min_samples;
    double min_pass_rate; /* the share of its parts that must pass */
    double confidence;    /* 0: the value alone is judged */
    size_t resamples;
};

struct job {
    const json_t *request;
    const char *model;
    const char *compare_to;
    const char *resample_by; /* a column, or NULL */
    double timeout_seconds;
    int64_t seed;
    bool explain;
    bool has_policy; /* labels, weights and groups must then come from the truth alone */
    bool accepted[WARNING_CODE_COUNT]; /* the warnings that `accept` lifts */
    const struct sample *sample;
    const struct inference *inference;
    bool calls_model;
    bool has_confidence; /* in some threshold */

    struct job_dataset datasets[JOB_DATASET_LIMIT + 2]; /* the main one, the named, the calls */
    size_t dataset_count;
    struct job_variant *variants;
    size_t variant_count;
    struct job_metric *metrics;
    size_t metric_count;
    struct threshold *thresholds;
    size_t threshold_count;
    const char *slice_columns[JOB_SLICE_LIMIT * SLICE_COLUMN_LIMIT];
    size_t slice_column_count;
    struct job_slice slices[JOB_SLICE_LIMIT];
    size_t slice_count;
};

static inline bool job_dataset_is_used(const struct job_dataset *dataset)
{
    return memchr(dataset->holds, true, sizeof dataset->holds) != NULL;
}

static inline bool threshold_is_percent(const struct threshold *threshold)
{
    return threshold->kind == LIMIT_DEGRADATION_PERCENT ||
           threshold->kind == LIMIT_REGRESSION_PERCENT;
}

static inline bool is_every(const char *name)
{
    return name && strcmp(name, EVERY) == 0;
}

static inline bool threshold_spans_groups(const struct threshold *threshold)
{
    return is_every(threshold->groups[0]) || is_every(threshold->groups[1]);
}

/* A gap is one number over all its groups. */
static inline bool threshold_has_parts(const struct threshold *threshold)
{
    return is_every(threshold->variant) || is_every(threshold->class_name) ||
           (threshold_spans_groups(threshold) && threshold->kind != LIMIT_GAP);
}

static inline bool threshold_is_regression(const struct threshold *threshold)
{
    return threshold->kind == LIMIT_REGRESSION || threshold->kind == LIMIT_REGRESSION_PERCENT;
}

/* Whether it limits a change from the clean value or from another run's. */
static inline bool threshold_has_baseline(const struct threshold *threshold)
{
    return threshold->kind != LIMIT_RANGE && threshold->kind != LIMIT_GAP;
}

/* Whether the threshold judges this variant, or with NULL the clean input. */
static inline bool threshold_covers(const struct threshold *threshold,
                                    const struct job_variant *variant)
{
    if (!variant || !threshold->variant) {
        return !variant && !threshold->variant;
    }
    return is_every(threshold->variant) || strcmp(threshold->variant, variant->name) == 0;
}

/* The keys that every metric's config takes: metric_name, weight, min, max and inverted. */
extern const struct option *const *const scoring_options;

/* The plain settings at the top of a job, and those of a threshold. */
extern const struct option *const *const job_options;
extern const struct option *const *const threshold_options;

/* Fills `metric` for this descriptor and config object (or NULL), leaving unknown keys alone. */
void job_metric_configure(struct job_metric *metric, const struct metric *descriptor,
                          const struct family *family, const json_t *config,
                          const struct place *place, struct validation *validation);
