/* What the thresholds need measured beyond what every run holds: a variant's groups, a group's
 * classes, and resamples. */
#pragma once

#include "core/job/measure/evaluation.h"

struct resample_needs {
    uint32_t count;
    bool is_for_difference; /* else only for a min or max, where a share has exact bounds */
};

/* For one metric on all units or on one group. */
struct value_needs {
    bool classes;
    struct resample_needs overall;
    struct resample_needs by_class;
};

/* Whether the threshold looks at this prediction set, and at this slice (or NOT_SET) of it. */
bool threshold_reads(const struct threshold *threshold, const struct prediction_set *set,
                     size_t slice);

/* The clean set is measured for every group. The others are only where a threshold looks. */
bool needs_groups(const struct measured_metric *metric, const struct prediction_set *set,
                  size_t slice);

/* Fills zeroed `needs`: one for each group of the slice, or with NOT_SET one for all units. */
void needs_find(const struct measured_metric *metric, const struct prediction_set *set,
                size_t slice, struct value_needs *needs);

/* How many times the prediction set is gone through by a bootstrap: once for all units, and once
 * for each slice, where a threshold with a confidence looks. */
size_t needs_bootstrap_passes(const struct job *job, const struct prediction_set *set);
