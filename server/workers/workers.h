/* The threads that claim jobs from the store and run them. */
#pragma once

#include "server/workers/execution.h"

struct workers;

/* NULL on failure. */
struct workers *workers_create(struct resources *resources, struct attempts *attempts,
                               struct error *error);

/* Requeues the jobs whose leases have lapsed, then starts the threads. */
bool workers_start(struct workers *workers, struct error *error);

struct job_statistics *workers_statistics(struct workers *workers);

/* No job is claimed from now on. True once none is running either. */
bool workers_drain(struct workers *workers);

/* Stops the jobs that still run, and puts them back in the queue. The statistics can still be read
 * afterwards. Accepts NULL. */
void workers_stop(struct workers *workers);

/* They must have stopped. Accepts NULL. */
void workers_destroy(struct workers *workers);
