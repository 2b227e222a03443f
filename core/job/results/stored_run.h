/* Reads the results of a stored run back from its JSON. They borrow from that JSON. */
#pragma once

#include "core/job/results/result.h"

struct run_results {
    const char *id;
    const struct result *results;
    size_t count;
};

/* Warnings that `accepted` (indexed by code, or NULL) lifts are left out. Both functions return
 * false only when memory is short. */
bool stored_run_read(struct arena *arena, const json_t *run, const bool *accepted,
                     struct run_results *results);

/* Reads one entry of a run's `results`, or a point of a model's history. `coverage` (or NULL) is
 * the run's entry in `datasets`. */
bool stored_result_read(struct arena *arena, const json_t *entry, const json_t *coverage,
                        const bool *accepted, struct result *result);

/* The run's entry in `datasets` for one of its results, or NULL. */
const json_t *stored_result_dataset(const json_t *run, const json_t *entry);
