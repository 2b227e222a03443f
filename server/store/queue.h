/* A job's life in the store: added, claimed, perhaps put back, and ended exactly once. */
#pragma once

#include "server/store/records.h"

struct idempotency {
    const char *key; /* NULL: none */
    const char *request_digest;
};

struct new_job {
    struct text request;
    struct text summary;
    struct idempotency idempotency;
    const char *const *digests; /* of the datasets that it needs */
    size_t digest_count;
    bool is_small;
    int64_t handicap; /* it is queued as if it had come this much later */
    int64_t queue_limit;
};

/* Gives the new job, or the one that already has its idempotency key. */
bool store_add_job(struct store *store, struct arena *arena, const struct new_job *new_job,
                   struct job_record *job, enum refusal *refusal, struct error *error);

/* Gives the job that has the key, if any. */
bool store_find_repeat(struct store *store, struct arena *arena, struct idempotency idempotency,
                       struct job_record *job, enum refusal *refusal, struct error *error);

struct claim_filter {
    bool small_only;
    int64_t least_interruptions;
};

struct claimed_job {
    char id[JOB_ID_SIZE]; /* empty if no queued job passes the filter */
    int64_t created_at;
    int64_t started_at;
    int64_t interruptions;
};

struct claim {
    struct claim_filter filter;
    struct claimed_job job;
};

/* Marks the next queued job as running. A power cut may undo that, to no harm. */
bool store_claim(struct store *store, struct claim *claim, struct error *error);

/* Its data is NULL once the job has ended. */
bool store_read_request(struct store *store, struct arena *arena, const struct job_record *job,
                        struct text *request, struct error *error);

/* Puts every running job back in the queue; after a crash, with one more interruption against it.
 * No worker may be running one. */
bool store_requeue(struct store *store, bool after_crash, int *count, struct error *error);

struct result_point {
    const char *result;
    struct text point;
};

/* All that is stored when a job ends. The texts are JSON. */
struct ending {
    enum job_status status;
    const char *verdict;
    const char *model; /* may be NULL */
    struct text summary;
    struct text run;
    struct text samples;
    const char **tags; /* KEY:VALUE */
    size_t tag_count;
    struct result_point *points;
    size_t point_count;
};

/* Ends a queued or running job, and fills the outbox in the same transaction. So is `next`
 * claimed, unless it is NULL: a busy worker then waits for one commit a job, not two. */
bool store_finish(struct store *store, struct arena *arena, const char *id,
                  const struct ending *ending, struct claim *next, enum refusal *refusal,
                  struct error *error);
