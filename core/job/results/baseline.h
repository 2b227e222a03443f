/* The rules for which values of two runs may be compared. Regression limits, the comparison of two
 * stored runs and a model's history all go by them. The reasons call the baseline "that run". */
#pragma once

#include "core/job/results/stored_run.h"

/* A result's counterpart in another run. Exactly one member is set. */
struct baseline {
    const struct result *result;
    const char *incomparable;
};

/* Takes the result with the same key, or else any of the same metric, config, truth and dataset.
 * `run` may be NULL. */
struct baseline baseline_find(const struct run_results *run, const struct result *candidate);

/* The same, for a result that is already chosen. */
struct baseline baseline_of(const struct result *other, const struct result *candidate);

/* The baseline's value at `key`. It is undefined, with the reason, if it may not be compared with
 * the candidate's. */
struct metric_value baseline_value(struct baseline baseline, const struct result *candidate,
                                   struct value_key key);
