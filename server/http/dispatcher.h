/* Runs each step of a request on the right thread pool, and parks requests that wait for a job.
 * Private to this folder. */
#pragma once

#include "server/http/request.h"

struct dispatcher;

/* It lives in the arena. NULL on failure. */
struct dispatcher *dispatcher_start(struct arena *arena, struct api *api, size_t waiter_limit,
                                    struct error *error);

/* On the request's HTTP thread. True if there is a reply; otherwise the connection is suspended,
 * and this is to be called again when it resumes. */
bool dispatcher_advance(struct dispatcher *dispatcher, struct http_request *request);

/* Resumes the requests that follow the change feed. */
void dispatcher_job_changed(struct dispatcher *dispatcher);

/* Resumes the requests that wait for this job, or with NULL for any job. */
void dispatcher_job_ended(struct dispatcher *dispatcher, const char *job_id);

/* Resumes the waiters whose time is up or whose client has gone, and marks the dry runs whose
 * client has gone. */
void dispatcher_expire_waits(struct dispatcher *dispatcher);

/* Once it returns, no connection is suspended, and none will be. */
void dispatcher_close(struct dispatcher *dispatcher);
