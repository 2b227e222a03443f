/* A thread that renews the leases of this server's jobs, and requeues the jobs of silent servers.
 */
#pragma once

#include "server/workers/attempt.h"

struct leases;

/* NULL on failure. */
struct leases *leases_start(const struct resources *resources, struct attempts *attempts,
                            struct error *error);

/* Accepts NULL. */
void leases_stop(struct leases *leases);
