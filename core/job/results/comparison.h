/* Says in JSON how one run differs from another, by the rules of baseline.h. Each function returns
 * NULL, or leaves its object NULL, when memory is short. */
#pragma once

#include "core/job/results/baseline.h"

/* A result's `comparison`: the change from the champion, and the classes and groups that moved
 * most. */
json_t *comparison_with_champion(const struct result *result, struct baseline baseline,
                                 const char *champion_id);

/* {"run", "baseline", "results"} for two stored runs. */
json_t *comparison_of_runs(const struct run_results *after, const struct run_results *before);

/* Adds to a point of a model's history what comparison_of_points() needs of a run's result. */
void comparison_prepare_point(json_t **point, const json_t *run, const json_t *result);

/* Why a point cannot be compared with the one before it, as a string; or null if it can. */
json_t *comparison_of_points(struct arena *arena, const json_t *point, const json_t *earlier);
