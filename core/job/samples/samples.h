/* Chooses the lists of samples that a run keeps: the worst for each kind of metric, those that each
 * variant broke, and those behind each check. A list is made while its prediction set is loaded. */
#pragma once

#include "core/job/samples/sample_list.h"

/* What some lists may still take. */
struct sample_budget {
    size_t lists, samples, bytes;
};

struct check_samples {
    /* One list for each variant and class that is beyond the limit. If there is none, one list for
     * the part that is nearest to it. */
    struct sample_list *lists;
    bool is_beyond_limit;
    double nearest_excess;
    bool is_incomplete; /* a list that belongs here was not made */
};

struct run_samples {
    const struct evaluation *evaluation;
    struct sample_list *general;  /* the lists that belong to no check */
    struct check_samples *checks; /* one for each threshold */
    struct sample_budget general_budget, failing_budget, passing_budget;
};

bool samples_create(const struct evaluation *evaluation, struct run_samples *samples,
                    struct error *error);

/* Whether any of the metrics on this dataset lists samples. */
bool samples_are_listed(const struct evaluation *evaluation, size_t dataset_index);

/* Once the clean set is measured: whether a regression limit is exceeded, and its samples wanted.
 */
bool samples_need_champion(const struct evaluation *evaluation, bool *is_needed,
                           struct error *error);

/* `baseline` is the clean set for a variant. For the clean set it is the champion's, or NULL. */
bool samples_add(struct run_samples *samples, const struct prediction_set *set,
                 const struct prediction_set *baseline, struct error *error);

/* A check's `samples_behind`: the sum of its lists' totals, or null if that is not known. */
json_t *samples_behind_check(const struct run_samples *samples, size_t check);

/* All the lists' samples in one array. */
json_t *samples_to_json(const struct run_samples *samples);
