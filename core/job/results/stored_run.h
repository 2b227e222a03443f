/* Reads the results of a stored run back from its JSON. They borrow from that JSON. */
#pragma once

#include "core/input/json_cursor.h"
#include "core/job/results/result.h"

struct run_results {
    const char *id;
    struct result *results;
    size_t count;
    bool accepted[WARNING_CODE_COUNT]; /* by its job; only stored_run_parse() fills this */
};

/* Warnings that `accepted` (indexed by code, or NULL) lifts are left out. These functions return
 * false only when memory is short. */
bool stored_run_read(struct arena *arena, const json_t *run, const bool *accepted,
                     struct run_results *results);

/* The same from a run's text, in much less memory. It borrows nothing from the text. */
bool stored_run_parse(struct arena *arena, struct json_cursor *cursor, const bool *accepted,
                      struct run_results *run);

/* Reads one entry of a run's `results`, or a point of a model's history. `coverage` (or NULL) is
 * the run's entry in `datasets`. */
bool stored_result_read(struct arena *arena, const json_t *entry, const json_t *coverage,
                        const bool *accepted, struct result *result);

/* The run's entry in `datasets` for one of its results, or NULL. */
const json_t *stored_result_dataset(const json_t *run, const json_t *entry);
