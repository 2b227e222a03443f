/* A check and its parts, and the arithmetic of one part: which two values it compares, and how far
 * it is from its limit. A check applies one threshold to a result. It has a part for each variant,
 * group and class that the threshold names, and each part compares one number with the limit. */
#pragma once

#include "core/job/measure/evaluation.h"
#include "core/job/verdict/bounds.h"

/* From best to worst, so that the greatest of several verdicts is their combination. */
enum verdict {
    VERDICT_PASS,
    VERDICT_NA,
    VERDICT_FAIL
};

struct check {
    const struct context *context;
    const struct job *job;
    const struct threshold *threshold;
    const struct measured_metric *metric;
    const struct warning *warnings; /* the blocking ones about the threshold itself */
    bool ignores_confidence;        /* judge the values alone */
};

/* Why a part is na. A part whose confidence bounds straddle the limit is na with NA_NONE. */
enum na_cause {
    NA_NONE,
    NA_UNDEFINED,   /* there is no number */
    NA_WARNING,     /* there is one, but a warning blocks it */
    NA_FEW_SAMPLES, /* below min_samples */
    NA_UNJUDGED     /* the metric never passes, or the number has no confidence bounds */
};

struct confidence_bounds {
    const char *method; /* NULL if there are no bounds */
    struct bounds bounds;
    const char *why_none;
};

struct check_part {
    struct value_key key; /* for a gap, the group is the undefined one or else the smallest */
    size_t group;         /* its index, or for a gap the worst group's; NOT_SET if there is none */
    double observed;      /* NaN if there is none */
    double samples;
    /* What was compared: clean and variant, champion and candidate, or best and worst group. */
    double before, after;
    struct text best_group, worst_group;
    struct confidence_bounds interval;
    enum verdict verdict;

    enum na_cause cause;
    const char *reason;            /* for NA_UNDEFINED and NA_UNJUDGED */
    enum key_miss miss;            /* for NA_UNDEFINED: what the data lacks, if anything */
    const struct warning *warning; /* for NA_WARNING */
    bool cause_is_in_baseline;     /* the cause lies in the clean input or in the champion */
};

/* The values behind a part: one value; a baseline and then the value under test; or a gap's groups.
 */
struct part_values {
    const struct metric_value *values;
    size_t count;
};

const char *verdict_name(enum verdict verdict);

/* Of the values, the two that are compared: the first and the last, or a gap's best and worst. */
struct compared_pair {
    size_t before_index, after_index;
    double before, after;
};

/* `resample` is the index of a bootstrap resample, or NOT_SET for the values themselves. */
struct compared_pair check_pair(const struct check *check, struct part_values values,
                                size_t resample);

/* The number that the limit applies to: `after` itself, or how much worse it is than `before`. */
double check_observe(const struct check *check, double before, double after);

/* Whether `part` is to be shown before `other`: by verdict, then by distance beyond the limit. */
bool part_is_worse(const struct threshold *threshold, const struct check_part *part,
                   const struct check_part *other);

/* How far the part's number is beyond the limit; negative within it, and infinite if undefined. */
double part_excess(const struct threshold *threshold, const struct check_part *part);
