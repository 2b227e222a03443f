/* What the server does for the core during one job: uploads, URLs, earlier runs and models. */
#pragma once

#include <pthread.h>

#include "core/job/job.h"
#include "server/jobs/resources.h"
#include "server/jobs/views.h"

struct server_host {
    struct resources *resources;
    const char *job_id;            /* NULL in a dry run */
    const struct context *context; /* of the evaluation in progress */
    pthread_mutex_t progress_mutex;
    struct job_progress progress;
};

/* The callbacks over a host, which must outlive them. */
struct job_host host_callbacks(struct server_host *host);

/* Safe from any thread. */
struct job_progress host_progress(struct server_host *host);
