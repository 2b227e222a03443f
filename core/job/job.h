/* All that the server and the command line need of the core: check a request, then evaluate it. */
#pragma once

#include "core/base/context.h"
#include "core/base/validation.h"
#include "core/input/ref.h"

struct job;

enum {
    JOB_METRIC_LIMIT = 500,
    JOB_THRESHOLD_LIMIT = 2000,
    JOB_VARIANT_LIMIT = 500,
    JOB_DATASET_LIMIT = 32,
    JOB_SLICE_LIMIT = 32,
    JOB_VALUE_LIMIT = 1000000,      /* over all results, classes, groups and variants */
    JOB_PART_LIMIT = 1000000,       /* over all checks */
    JOB_RUN_BYTE_LIMIT = 200 << 20, /* of its values and their names, as text */
    JOB_DEFAULT_TIMEOUT_SECONDS = 600
};

/* Checks a request without opening any input, and reports all its errors. Returns NULL if there is
 * one. The job lives in the validation's arena and borrows from `request`. */
const struct job *job_parse(const json_t *request, struct validation *validation);

double job_timeout_seconds(const struct job *job);

/* Visits each ref of a valid request. A visitor may put another in its place by setting `key` in
 * `holder`; parse the request again after that. False stops the visit. */
typedef bool (*ref_visitor)(void *data, json_t *holder, const char *key, const struct place *place);
bool job_visit_refs(json_t *request, ref_visitor visit, void *data);

struct inference_request;
struct inference_result;

/* What the core cannot do for itself. Any callback may be NULL. */
struct job_host {
    struct ref_resolver refs;
    void *user_data;
    /* `fraction` rises from 0 to 1. May be called from any thread; `stage` is valid for the call.
     */
    void (*progress)(void *user_data, double fraction, const char *stage);
    /* The stored run that `compare_to` ("run:ID" or "alias:NAME") names for `model` (or NULL), as
     * a new reference; `*run` is NULL if there is none. */
    bool (*find_run)(void *user_data, const char *model, const char *compare_to, json_t **run,
                     struct error *error);
    /* Calls the model: see inference.h. */
    bool (*infer)(void *user_data, const struct context *context,
                  const struct inference_request *request, struct inference_result *result,
                  struct error *error);
};

/* Both are the caller's. */
struct job_output {
    json_t *run;     /* all but the id and the times, which the host adds */
    json_t *samples; /* the worst samples, as a bounded list */
};

/* Uses the context's arena, threads and cancel flag, and keeps the warnings itself. */
bool job_evaluate(const struct context *given, const struct job *job, const struct job_host *host,
                  struct job_output *output, struct error *error);

/* For a dry run: whether the job has a sample, and {"size", "seed", "of", "ids"}. It reads the
 * truth, so it belongs on a worker. */
bool job_has_sample(const struct job *job);
bool job_list_sample(const struct context *context, const struct job *job,
                     const struct job_host *host, json_t **sample, struct error *error);

/* For a dry run: the names of the columns of the main dataset's `table`. It also needs a worker. */
bool job_list_columns(const struct context *context, const struct job *job,
                      const struct job_host *host, json_t **names, struct error *error);

/* RFC 9457 problem details: {"type", "title", "status", "code", "detail"}, and for a validation
 * also "errors": [{"pointer", "detail"}]. */
json_t *problem_create(int status, const char *code, const char *title, const char *detail);
json_t *problem_of_error(const struct error *error);
json_t *problem_of_validation(const struct validation *validation);

/* A copy of a request (or NULL) without the queries of its URLs, which may hold signatures. */
json_t *request_as_shown(const json_t *request);

/* The run of a job that ended as "failed" or "cancelled": na, with no results. It takes the
 * problem's reference. `request` may be NULL. */
json_t *run_without_results(const json_t *request, const char *status, json_t *problem);
