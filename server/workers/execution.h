/* Takes one claimed job to its end. */
#pragma once

#include "server/workers/attempt.h"
#include "server/workers/statistics.h"

enum {
    /* A job that was running at this many deaths of the process runs alone from then on, so that
     * the next death is known to be its own. At the second number it ends as failed. */
    INTERRUPTIONS_TO_RUN_ALONE = 2,
    INTERRUPTIONS_TO_FAIL = 4
};

/* What a worker brings to each of its jobs. */
struct workbench {
    struct store *store;
    struct attempts *attempts;
    struct job_statistics *statistics;
    const atomic_bool *is_draining;
};

/* Runs the claim's job, and leaves in its place the next one if that was claimed as this one ended.
 * Returns once the job has ended in the store, or at a shutdown, which leaves it running there. */
void execution_run(const struct workbench *bench, struct arena *arena, struct claim *claim);
