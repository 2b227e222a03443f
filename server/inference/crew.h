/* The threads that call the model.
 *
 * One thread decodes images and offers them one at a time. Each of `concurrency` threads takes the
 * offered image's next branch, transforms it and makes the call, so that even a few images keep
 * every connection busy. The thread that finishes an image's last branch hands its records to the
 * ledger and frees it. At most `concurrency` + 2 decoded images exist at once.
 *
 * They are not the job's threads, which all jobs share and which must not wait on the network. */
#pragma once

#include "server/inference/ledger.h"

struct crew;

/* Every crew that starts must be finished. */
bool crew_start(const struct context *context, const struct inference_request *request,
                const struct model *model, struct ledger *ledger, struct crew **started,
                struct error *error);

/* Waits until the image before has been taken. `arena` holds the image and is a scratch of the
 * work's: the crew destroys it when done, and after a failure it dies with the job. */
bool crew_offer(struct crew *crew, struct arena *arena, size_t unit, const struct image *image,
                struct error *error);

/* Waits for the calls in flight, and unless `abandon`, for those not yet made. Fills `error` only
 * if the crew failed. */
bool crew_finish(struct crew *crew, bool abandon, struct error *error);
