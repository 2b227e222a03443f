/* A job's life in the store: added, claimed under a lease, perhaps put back, and ended exactly
 * once. Token names take turns in the queue, and each name's jobs run in the order of arrival. */
#pragma once

#include "server/store/records.h"

struct idempotency {
    const char *key; /* NULL: none */
    const char *request_digest;
};

struct new_job {
    struct text request;
    struct text summary;
    const char *model; /* these four may be NULL */
    const char *model_version;
    const char *submitted_by;
    const char *policy;
    int64_t policy_version;
    struct idempotency idempotency;
    const char *const *digests; /* of the datasets that it needs */
    size_t digest_count;
    bool is_long; /* it calls other servers, so it is not worth trying as a quick job */
    int64_t queue_limit;
};

/* Gives the new job, or the one that its submitter already sent with its idempotency key. */
bool store_add_job(struct store *store, struct arena *arena, const struct new_job *new_job,
                   struct job_record *job, enum store_status *status, struct error *error);

/* Gives the job that was sent with this key, if any. `submitted_by` may be NULL. */
bool store_find_repeat(struct store *store, struct arena *arena, const char *submitted_by,
                       struct idempotency idempotency, struct job_record *job,
                       enum store_status *status, struct error *error);

/* The right to run a job. It lapses unless it is renewed. */
struct lease {
    int64_t job; /* the job's number; 0 if there is no lease */
    int64_t attempt;
};

struct claim {
    bool quick_only; /* these two say which jobs may be claimed */
    int64_t most_lost_leases;

    struct lease lease; /* the rest describes the job that was claimed */
    char id[JOB_ID_SIZE];
    int64_t lost_leases;
};

/* Marks the next queued job as running here. A power cut may undo that, to no harm. */
bool store_claim(struct store *store, struct claim *claim, struct error *error);

/* Gives a job's record and its request, whose data is NULL once the job has ended. */
bool store_read_request(struct store *store, struct arena *arena, const char *id,
                        struct job_record *job, struct text *request, struct error *error);

struct heartbeat {
    struct lease lease;
    struct job_progress progress;
    bool is_lost; /* set by the store: the job was cancelled, or given to another attempt */
};

/* Renews the leases, and stores each job's progress. */
bool store_renew_leases(struct store *store, struct heartbeat *heartbeats, size_t count,
                        struct error *error);

/* Gives up a lease and puts its job back in the queue, marked as long if `is_long`. */
bool store_release(struct store *store, struct lease lease, bool is_long, struct error *error);

/* Puts back in the queue the jobs whose leases have lapsed, and counts that against them. */
bool store_requeue_lapsed(struct store *store, int *count, struct error *error);

struct result_point {
    const char *result;
    struct text point;
};

/* All that is stored when a job ends. The texts are JSON. */
struct run_record {
    enum job_status status;
    const char *verdict;
    struct text summary;
    struct text run;
    struct text samples;
    const char **tags; /* KEY:VALUE */
    size_t tag_count;
    struct result_point *points;
    size_t point_count;
};

/* Ends a running job and fills the outbox, in one transaction. The status is STORE_ALREADY_ENDED
 * if the lease has been lost. Unless `next` is NULL, the transaction also claims another job, so
 * that a busy worker waits for one commit a job and not two. */
bool store_finish(struct store *store, const struct job_record *job, struct lease lease,
                  const struct run_record *run, struct claim *next, enum store_status *status,
                  struct error *error);

/* Ends a queued or running job, whoever has its lease. */
bool store_cancel(struct store *store, struct arena *arena, const char *id, const char *actor,
                  const struct run_record *run, enum store_status *status, struct error *error);
