/* How jobs have ended since the server started. Safe from any thread. */
#pragma once

#include "server/runtime/histogram.h"
#include "server/store/queue.h"

enum {
    VERDICT_COUNT = 3
};

/* Ends with NULL. */
extern const char *const verdict_names[VERDICT_COUNT + 1];

struct job_statistics {
    struct histogram waits[JOB_STATUS_COUNT];
    struct histogram durations[JOB_STATUS_COUNT];
    atomic_uint_fast64_t verdicts[VERDICT_COUNT];
};

/* Counts and logs a job that has just ended. `job` is its record from before that. */
void statistics_note_end(struct job_statistics *statistics, const struct job_record *job,
                         const struct run_record *record);
