/* Ranks the units of a prediction set by their loss, and describes the worst of them. */
#pragma once

#include "core/job/measure/evaluation.h"

enum {
    SAMPLE_LIST_LIMIT = 100
};

/* One metric's losses over all classes, kept for the lists that are made from one prediction set.
 */
struct loss_cache {
    struct arena *arena;
    double *own;
    double *baseline;
};

struct sample_query {
    struct loss_cache *cache;
    const struct measured_metric *metric; /* it has an explainer */
    const struct prediction_set *set;
    /* If set, units rank by how much more they lose than in this one: the clean set for a variant,
     * or the champion's. */
    const struct prediction_set *baseline;
    size_t check; /* the threshold's index, or NOT_SET */

    struct text class_name;            /* its data is NULL for all classes */
    const struct slice_groups *groups; /* NULL for all units; else only those of `chosen_groups` */
    const size_t *chosen_groups;
    size_t chosen_count;

    size_t limit; /* of samples; at most SAMPLE_LIST_LIMIT */
    size_t byte_limit;
    bool is_unasked;    /* neither a check nor "explain" calls for it, so only its start is drawn */
    bool omits_drawing; /* set while the list is filled */
};

/* It lives in the job's arena. */
struct sample_list {
    struct sample_list *next;
    const struct measured_metric *metric;
    const struct job_variant *variant;
    size_t total;          /* how many units have any loss, listed or not */
    json_t *samples;       /* worst first */
    const uint32_t *units; /* of each sample */
    size_t bytes;          /* roughly, as text */
};

bool sample_list_create(const struct evaluation *evaluation, const struct sample_query *query,
                        struct sample_list **list, struct error *error);
