/* The stored run that a job's `compare_to` names. */
#pragma once

#include "core/job/verdict/cell.h"

/* A result's counterpart in that run. */
struct counterpart {
    const json_t *described; /* the result itself, as JSON */
    const json_t *stored;
    const char *run_id;
    const char *incomparable; /* if set, why there is none */
    const char *doubt;        /* if set, why a gain on its clean value proves nothing */
};

/* `described` is the result as JSON, with at least what results_incomparable() reads. */
struct counterpart champion_counterpart(const struct evaluation *evaluation,
                                        const struct result *result, const json_t *described);

/* The counterpart's value at the same address. */
struct cell champion_cell(const struct evaluation *evaluation, const struct result *result,
                          struct counterpart counterpart, struct address address);
