/* What a metric is computed over, and the work that metrics share. Metrics never slice, sample or
 * resample: they are called again with another scope, on several lanes at once. */
#pragma once

#include "core/base/work.h"
#include "core/data/dataset.h"

/* How long a piece of shared work stays valid. */
enum share_level {
    SHARE_DATASET,   /* for all units: box matches, the positive class */
    SHARE_SELECTION, /* for the selected units, however often each counts: a ranking */
    SHARE_DRAW,      /* for these units counted this way: confusion counts */
    SHARE_LEVELS
};

struct shelf;

struct scope {
    const struct work *work; /* its arena outlives the metric's outcome */
    const struct dataset *dataset;
    struct selection selection;
    /* In a bootstrap draw: how many times each selected unit counts, indexed by the unit's number
     * in the dataset. NULL: once each. */
    const uint32_t *multiplicity;
    bool wants_classes; /* else per-class values may be left out */
    struct shelf *shelves[SHARE_LEVELS];
};

/* Gets a scope widened to the level that was asked for, whose arena lives as long as that. */
typedef bool (*share_builder)(const struct scope *scope, const void *key, const void **shared,
                              struct error *error);

/* Builds the work once for each builder and key. Keys are compared as bytes, so zero any padding.
 * A builder may ask for other shared work, but not from the tasks of a loop that it starts. */
bool scope_share(const struct scope *scope, enum share_level level, share_builder build,
                 const void *key, size_t key_size, const void **shared, struct error *error);

/* For the job: a scope over a whole dataset, a part of it, and one draw of either. Each keeps its
 * shared work in the arena of `work`, which must outlive it. */
bool scope_of_dataset(const struct work *work, const struct dataset *dataset, struct scope *scope,
                      struct error *error);
bool scope_of_selection(const struct work *work, const struct scope *whole,
                        struct selection selection, struct scope *scope, struct error *error);
bool scope_of_draw(const struct work *work, const struct scope *drawn_from,
                   const uint32_t *multiplicity, struct scope *scope, struct error *error);
