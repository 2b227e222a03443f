/* What a metric is computed over, and the work that metrics share. Metrics never slice, sample or
 * resample: they are called again with another scope, on several threads at once. */
#pragma once

#include "core/base/context.h"
#include "core/data/dataset.h"

/* How long a piece of shared work stays valid. */
enum cache_level {
    CACHE_DATASET,   /* for all units: box matches, the positive class */
    CACHE_SELECTION, /* for the selected units, however often each counts: a ranking */
    CACHE_RESAMPLE,  /* for these units counted this way: confusion counts */
    CACHE_LEVELS
};

struct scope_cache;

struct scope {
    const struct context *context; /* its arena outlives the metric's output */
    const struct dataset *dataset;
    struct selection selection;
    /* In a resample: how many times each selected unit counts, indexed by the unit's number
     * in the dataset. NULL: once each. */
    const uint32_t *resample_counts;
    bool wants_classes; /* else per-class values may be left out */
    /* For an explainer: the one class to look at, by its name among the metric's classes. Its
     * data is NULL for all classes. */
    struct text explained_class;
    bool omits_drawing; /* for an explainer: no shapes are wanted */
    struct scope_cache *caches[CACHE_LEVELS];
};

/* Gets a scope widened to the level that was asked for, whose arena lives as long as that. */
typedef bool (*cache_builder)(const struct scope *scope, const void *key, const void **shared,
                              struct error *error);

/* Builds the work once for each builder and key. Keys are compared as bytes, so zero any padding.
 * A builder may ask for other shared work, but not from the tasks of a loop that it starts. */
bool scope_cached(const struct scope *scope, enum cache_level level, cache_builder build,
                  const void *key, size_t key_size, const void **shared, struct error *error);

/* For the job: a scope over a whole dataset, a part of it, and one resample of either. Each keeps
 * its shared work in the arena of `context`, which must outlive it. */
bool scope_of_dataset(const struct context *context, const struct dataset *dataset,
                      struct scope *scope, struct error *error);
bool scope_of_selection(const struct context *context, const struct scope *whole,
                        struct selection selection, struct scope *scope, struct error *error);
bool scope_of_resample(const struct context *context, const struct scope *population,
                       const uint32_t *resample_counts, struct scope *scope, struct error *error);

/* For a value in which each class or group counts alike: warns if a sample or weights of 0 removed
 * some. `what` is the column or the word that the names belong to. */
void scope_warn_of_removed(const struct scope *scope, const char *what, const struct text *names,
                           size_t count);

static inline void scope_warn_of_removed_classes(const struct scope *scope)
{
    scope_warn_of_removed(scope, "class", scope->dataset->removed_classes,
                          scope->dataset->removed_class_count);
}

/* Whether the scope is all the rows, and neither a slice nor a resample. */
static inline bool scope_is_whole(const struct scope *scope)
{
    return !scope->selection.units && !scope->resample_counts;
}
