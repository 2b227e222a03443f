/* Runs jobs inside the test's own process, with inline inputs only. */
#pragma once

#include "core/job/job.h"

/* The run with its `samples`, or a failed run whose `error` is the refusal or the fault. Takes the
 * job's reference. */
json_t *evaluate_job(json_t *request);
json_t *evaluate_with_host(json_t *request, const struct job_host *host);

/* The same from JSON text in which ' stands for ", to spare tests the escapes. */
json_t *evaluate_text(const char *request);

/* Evaluates the job again and again, failing each arena allocation in turn. Returns false if any
 * attempt ends other than with the right results or ERROR_MEMORY. */
bool evaluate_survives_each_failure(const char *request);

/* For fuzzers: evaluates `request` (as for evaluate_text) in which the ref "dataset:fuzz" is these
 * bytes. */
void evaluate_with_bytes(const char *request, const void *bytes, size_t size);

/* Follows "results/map/value"; NULL if it leads nowhere. */
json_t *json_at(const json_t *value, const char *path);

/* A result's value; NaN if it is null or absent. */
double result_value(const json_t *run, const char *key);
