/* What every kind of loaded data has in common: a list of units (images, rows, sequences) with
 * truth and predictions joined. Slices, samples, variants and resampling work on units alone. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "core/base/text.h"

enum data_kind {
#define DATA_KIND(name, loader) DATA_##name,
#include "core/data/kinds.def"
#undef DATA_KIND
    DATA_KIND_COUNT
};

/* The units' values in one column. An empty cell is the group named "". */
struct grouping {
    const uint32_t *groups; /* for each unit, an index into `names` */
    const struct text *names;
    size_t count; /* a group stays named when the sample or zero weights remove all its units */
};

enum {
    GROUP_LIMIT = 100000
};

struct dataset {
    enum data_kind kind;
    const void *content; /* the kind's own struct */
    size_t unit_count;   /* after sampling; below 2^32 */
    size_t units_before_sampling;

    /* Each unit's id. NULL: they were not kept, or there are none and units go by their number. */
    const struct text *ids;
    bool ids_dropped;
    bool ids_are_positions;        /* `ids` are only the units' numbers in the file */
    const struct text *file_names; /* of images, if the truth gives them */

    const struct grouping *slices; /* one for each slice column asked for */

    /* Units that are sampled and resampled together, such as one patient's rows: see `resample_by`
     * in struct load_request. `groups` is NULL if each unit stands alone. */
    struct grouping clusters;
    const char *cluster_column;

    /* Classes of the truth that the sample or zero weights left without any unit. */
    const struct text *removed_classes;
    size_t removed_class_count;

    /* Of the units' ids, labels and weights, whatever their order or file format: a sum of one
     * hash for each unit. Runs store it, so the way it is computed must never change. */
    uint64_t truth_fingerprint;

    /* The job is under a policy, so whoever chose the predictions' columns did not set the limits.
     */
    bool is_under_policy;

    /* For predictions that cannot say which units were processed (a bare result list) and were
     * not declared complete: how many units have any. */
    bool coverage_unknown;
    size_t units_with_predictions;

    /* Settings of the reading that shaped the numbers, added to each result's protocol; and facts
     * for the run's `datasets`, such as counts. Both are objects owned by the arena, or NULL. */
    json_t *protocol;
    json_t *facts;
};

/* Some of a dataset's units, ascending. */
struct selection {
    const uint32_t *units; /* NULL: all of them */
    size_t count;
};

static inline size_t selection_unit(struct selection selection, size_t position)
{
    return selection.units ? selection.units[position] : position;
}
