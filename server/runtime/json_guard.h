/* Counts jansson's memory against a budget, and notices when it cannot allocate.
 *
 * jansson then leaves a key or an item out, silently. A document that was built while the count of
 * failures moved may therefore lack a check or a verdict, and must be thrown away. */
#pragma once

#include <stddef.h>

#include "core/base/arena.h"

/* Call once, before any thread starts. */
void json_guard_install(void);

/* Failures of malloc on any thread, since a job builds JSON on several, and the times that this
 * thread's budget has said no. */
size_t json_guard_failures(void);

/* What this thread's JSON values hold, between json_meter_start() and json_meter_stop(). */
struct json_meter {
    struct arena *arena;
    struct arena *charges;
    size_t used;
    size_t allowed;
    struct json_meter *outer;
};

/* Charges the values that this thread makes from now on to the arena's budget. Meters may nest. */
void json_meter_start(struct json_meter *meter, struct arena *arena);

/* Values that are still alive stay charged until the arena dies. */
void json_meter_stop(struct json_meter *meter);
