/* A heartbeat carries a job's progress out, and brings back the news that it was cancelled on
 * another server. So heartbeats come far more often than the lease needs. */
#include "server/workers/leases.h"

#include <stdlib.h>
#include <sys/param.h>

#include "server/runtime/clock.h"
#include "server/runtime/log.h"
#include "server/runtime/ticker.h"

enum {
    HEARTBEAT_PAUSE = 200000,
    REQUEUE_PAUSE = 1000000
};

struct leases {
    struct store *store;
    struct attempts *attempts;
    struct ticker *ticker;
    int64_t duration;
    int64_t next_requeue; /* by clock_steady() */
    size_t limit;
    struct heartbeat heartbeats[];
};

/* Most jobs end before their first heartbeat is due. */
static bool renew(struct leases *leases, struct error *error)
{
    const size_t count = attempts_list_heartbeats(leases->attempts, HEARTBEAT_PAUSE / 2,
                                                  leases->heartbeats, leases->limit);
    if (count > 0 && !store_renew_leases(leases->store, leases->heartbeats, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (leases->heartbeats[i].is_lost) {
            attempts_lose_lease(leases->attempts, leases->heartbeats[i].lease);
        }
    }
    return true;
}

static bool requeue_lapsed(struct leases *leases, struct error *error)
{
    int count;
    if (clock_steady() < leases->next_requeue) {
        return true;
    }
    if (!store_requeue_lapsed(leases->store, &count, error)) {
        return false;
    }
    if (count > 0) {
        LOG(LOG_WARNING, "jobs_requeued_after_crash", LOG_NUMBER("count", count));
    }
    leases->next_requeue = clock_steady() + REQUEUE_PAUSE;
    return true;
}

/* After an outage of the database, every server gets a whole lease's time to renew its own. */
static void beat(void *data)
{
    struct leases *leases = data;
    struct error ignored;
    const bool was_writable = store_is_writable(leases->store);
    if (!renew(leases, &ignored) || !was_writable || !requeue_lapsed(leases, &ignored)) {
        leases->next_requeue = clock_steady() + leases->duration;
    }
}

struct leases *leases_start(const struct resources *resources, struct attempts *attempts,
                            struct error *error)
{
    const size_t limit = (size_t)resources->settings->workers + QUICK_WORKERS;
    struct leases *leases = malloc(sizeof *leases + limit * sizeof(struct heartbeat));
    if (!leases) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *leases = (struct leases){.store = resources->store,
                              .attempts = attempts,
                              .duration = resources->settings->lease,
                              .limit = limit};
    /* The database may have just come back, before the other servers could renew their leases. */
    if (store_is_shared(leases->store)) {
        leases->next_requeue = clock_steady() + REQUEUE_PAUSE;
    }
    if (!requeue_lapsed(leases, error) ||
        !(leases->ticker = ticker_start(HEARTBEAT_PAUSE, beat, leases, error))) {
        free(leases);
        return NULL;
    }
    return leases;
}

void leases_stop(struct leases *leases)
{
    if (leases) {
        ticker_stop(leases->ticker);
        free(leases);
    }
}
