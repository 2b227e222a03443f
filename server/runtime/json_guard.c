#include "server/runtime/json_guard.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "server/runtime/clock.h"

enum {
    RETRY_LIMIT = 4,
    RETRY_PAUSE = 1000
};

static atomic_size_t failures;

/* Another thread's memory may be about to come free, so a failure is not taken at its word. */
static void *allocate(size_t size)
{
    void *block = malloc(size);
    for (int retry = 0; !block && retry < RETRY_LIMIT; retry++) {
        clock_sleep(RETRY_PAUSE);
        block = malloc(size);
    }
    if (!block) {
        atomic_fetch_add(&failures, 1);
    }
    return block;
}

void json_guard_install(void)
{
    json_set_alloc_funcs(allocate, free);
}

size_t json_guard_failures(void)
{
    return atomic_load(&failures);
}
