/* Sends images to the model, with up to `concurrency` calls in flight.
 *
 * Each pair of an image and a prediction set is one task: transform the image, call the model and
 * log the call. So even a few images keep every connection busy. The tasks run on a task queue of
 * their own, because the threads that all jobs share must not wait on the network. */
#pragma once

#include "server/inference/call_log.h"

struct request_pool;

/* Every pool that starts must be finished. */
bool request_pool_start(const struct context *context, const struct inference_request *request,
                        const struct model_endpoint *model, struct call_log *log,
                        struct request_pool **started, struct error *error);

/* Queues the image's calls. It waits while the queue is full, so that at most `concurrency` + 2
 * decoded images exist at once. `arena` is a scratch arena that holds the image. The pool destroys
 * it after the image's last call. */
bool request_pool_add_image(struct request_pool *pool, struct arena *arena, size_t unit,
                            const struct image *image, struct error *error);

/* Waits for the calls in flight. The queued calls are made too, unless `abandon` is set. `error` is
 * filled only if a task failed. */
bool request_pool_finish(struct request_pool *pool, bool abandon, struct error *error);
