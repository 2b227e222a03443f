/* The evaluations that are in progress on this server, and their limits of time and memory. */
#pragma once

#include "server/jobs/host.h"
#include "server/store/queue.h"

enum {
    /* Workers beyond --workers, which take only quick jobs. Such a job spends most of its time
     * waiting for a commit, and this many can share one. */
    QUICK_WORKERS = 8
};

enum stop_cause {
    STOP_NONE,
    STOP_CANCELLED, /* or its lease was lost, or its dry run's client has gone */
    STOP_TIMED_OUT,
    STOP_NOT_QUICK, /* it was tried as a quick job, and needs more time or memory than one has */
    STOP_SHUTDOWN
};

/* Every attempt of one server. */
struct attempts;

/* NULL on failure. */
struct attempts *attempts_create(struct resources *resources, struct error *error);

/* Accepts NULL. None may be in progress. */
void attempts_destroy(struct attempts *attempts);

/* A zeroed one is a dry run that nobody can abandon. */
struct attempt_terms {
    const char *job_id;
    struct lease lease;
    bool must_be_quick;
    const atomic_bool *is_abandoned; /* cancels the attempt once it is set */
};

/* One job from its claim to its end, or one dry run. Its fields are private. */
struct attempt {
    struct attempts *all;
    struct attempt_terms terms;
    struct server_host host;
    struct arena
        *arena; /* these two last to the end, since the result's memory is charged to them */
    struct arena *reservation;
    size_t request_bytes;
    atomic_bool is_stopped;
    enum stop_cause cause;
    int64_t began_at; /* these two are by clock_steady() */
    int64_t deadline; /* 0: the job is not being evaluated */
    clockid_t cpu_clock;
    int64_t cpu_deadline; /* by that clock, for a job that must be quick */
    struct attempt *next;
};

/* Call both on the thread that will call attempt_run(). */
void attempt_begin(struct attempt *attempt, struct attempts *attempts, struct attempt_terms terms);
void attempt_end(struct attempt *attempt);

/* Counts the job's parsed request against the memory of each evaluation. */
void attempt_count_request(struct attempt *attempt, size_t bytes);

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
bool attempts_progress(struct attempts *attempts, const char *job_id,
                       struct job_progress *progress);

/* Gives the heartbeats of up to `limit` jobs that have been running for at least `age`. */
size_t attempts_list_heartbeats(struct attempts *attempts, int64_t age,
                                struct heartbeat *heartbeats, size_t limit);

void attempts_lose_lease(struct attempts *attempts, struct lease lease);
