/* Evaluations in progress, and the watch that is kept on them: cancellation, time and memory. */
#pragma once

#include "server/jobs/host.h"

enum stop_cause {
    STOP_NONE,
    STOP_CANCELLED,
    STOP_TIMED_OUT,
    STOP_SHUTDOWN
};

/* Every attempt of one server. */
struct attempts;

/* NULL on failure. */
struct attempts *attempts_create(struct resources *resources, struct error *error);

/* Accepts NULL. None may be in progress. */
void attempts_destroy(struct attempts *attempts);

/* One job from its claim to its end, or one dry run. Its fields are private. */
struct attempt {
    struct attempts *all;
    struct host host;
    atomic_bool is_stopped;
    enum stop_cause cause;
    int64_t deadline; /* 0: the clock is not running */
    struct attempt *next;
};

/* `job_id` is NULL for a dry run. */
void attempt_begin(struct attempt *attempt, struct attempts *attempts, const char *job_id);
void attempt_end(struct attempt *attempt);

/* What is done with a job: evaluating it, or listing its sample. */
typedef bool (*job_action)(const struct context *context, const struct job *job,
                           const struct job_host *host, void *result, struct error *error);

/* Runs `action` under the job's timeout and memory limit. If it was stopped, it fails with
 * ERROR_CANCELLED or its result should be dropped: ask attempt_stop_cause() first. */
bool attempt_run(struct attempt *attempt, const struct job *job, job_action action, void *result,
                 struct error *error);

enum stop_cause attempt_stop_cause(struct attempt *attempt);

/* The problem of a job that ran out of time. */
json_t *attempt_timeout_problem(const struct job *job);

void attempts_cancel(struct attempts *attempts, const char *job_id);

/* Stops all, and any that begin later. */
void attempts_shut_down(struct attempts *attempts);
bool attempts_are_shut_down(struct attempts *attempts);

/* False if the job is not running here. */
bool attempts_progress(struct attempts *attempts, const char *job_id, struct progress *progress);

/* Calls `visit` for each running job, under a lock. */
void attempts_each(struct attempts *attempts,
                   void (*visit)(void *data, const char *job_id, const struct progress *progress),
                   void *data);
