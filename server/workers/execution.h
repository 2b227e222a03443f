/* Takes one claimed job to its end. */
#pragma once

#include "server/workers/attempt.h"
#include "server/workers/statistics.h"

enum {
    /* A job whose server has died under it this often ends as failed. */
    LOST_LEASE_LIMIT = 4
};

/* What all of a server's workers share. */
struct worker_context {
    const struct settings *settings;
    struct store *store;
    struct attempts *attempts;
    struct job_statistics *statistics;
    const atomic_bool *is_draining;
    /* A request is parsed before any budget counts it, so quick workers take large ones in turn. */
    pthread_mutex_t *large_request;
};

/* Runs the claim's job until it has ended or is back in the queue, and tells why it was stopped, if
 * it was. The claim then holds the next job, if one was claimed as this one ended. */
enum stop_cause execution_run(const struct worker_context *worker, struct arena *arena,
                              struct claim *claim);
