/* Makes what the store keeps for a job: its summary, and at its end the run with its tags and its
 * points of history. */
#pragma once

#include "core/job/job.h"
#include "server/store/queue.h"

/* The stored part of the JSON of a job that has not ended. Its data is NULL when memory is short.
 */
struct text summary_of_request(struct arena *arena, const json_t *request);

/* Both are false when memory is short. The record lives in the arena. */
bool run_record_of_output(struct arena *arena, enum job_status status,
                          const struct job_output *output, struct run_record *record);

/* Takes the problem's reference. `request` may be NULL. */
bool run_record_of_problem(struct arena *arena, enum job_status status, const json_t *request,
                           json_t *problem, struct run_record *record);

/* What the history would list for a run that has its id and times but was never stored. */
json_t *history_item_of_run(const json_t *run);
