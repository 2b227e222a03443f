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

/* Returns once the job has ended in the store, or at a shutdown, which leaves it running there. */
void execution_run(struct store *store, struct attempts *attempts, struct arena *arena,
                   const struct claimed_job *claimed, struct job_statistics *statistics);
