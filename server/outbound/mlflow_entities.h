/* Converts a run to MLflow's tags and metrics. Each list is a new reference, or NULL when memory is
 * short. */
#pragma once

#include "core/base/json.h"

/* The tag by which a run that was already logged is found. */
#define MLFLOW_RUN_TAG "assay.run_id"

/* One of the run's times, in milliseconds since 1970; `fallback` if it has none. */
json_int_t mlflow_time(const json_t *run, const char *key, json_int_t fallback);

/* [{"key", "value"}]: the verdict, the link, the model and the job's own tags. */
json_t *mlflow_tags(struct arena *arena, const json_t *run, const char *link);

/* [{"key", "value", "timestamp", "step"}]: every defined value, clean and by variant, but for the
 * keys in `logged`, a list of the same form (or NULL). */
json_t *mlflow_metrics(struct arena *arena, const json_t *run, json_int_t timestamp,
                       const json_t *logged);
