/* Periodic work on a thread of its own: probing the database, and deleting what has expired. */
#pragma once

#include "server/store/store.h"

struct maintenance;

/* A `retention` of 0 keeps runs and uploads for ever. It lives in the arena. NULL on failure. */
struct maintenance *maintenance_start(struct arena *arena, struct store *store, int64_t retention,
                                      struct error *error);

/* Accepts NULL. */
void maintenance_stop(struct maintenance *maintenance);
