/* Chores on a thread of their own: retention, and noticing that a full disk has room again. */
#pragma once

#include "server/store/store.h"

struct upkeep;

/* A `retention` of 0 keeps runs and uploads for ever. It lives in the arena. NULL on failure. */
struct upkeep *upkeep_start(struct arena *arena, struct store *store, int64_t retention,
                            struct error *error);

/* Accepts NULL. */
void upkeep_stop(struct upkeep *upkeep);
