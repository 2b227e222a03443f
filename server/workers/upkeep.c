#include "server/workers/upkeep.h"

#include <malloc.h>

#include "server/runtime/clock.h"
#include "server/runtime/log.h"
#include "server/runtime/ticker.h"
#include "server/store/datasets.h"
#include "server/store/deliveries.h"
#include "server/store/runs.h"

enum {
    TICK_PAUSE = 250000,
    RUNS_IN_A_BATCH = 100 /* small, since other writes wait for each */
};

static const int64_t LONGEST_SWEEP_PAUSE = 60 * MICROSECONDS_PER_SECOND;
static const int64_t DELIVERY_PATIENCE = 72 * MICROSECONDS_PER_HOUR;
static const int64_t DELETIONS_REMEMBERED = 168 * MICROSECONDS_PER_HOUR;

struct upkeep {
    struct store *store;
    int64_t retention;
    int64_t next_sweep;
    atomic_bool is_stopping;
    struct ticker *ticker;
};

static bool expire_runs(struct upkeep *upkeep, int64_t before, struct error *error)
{
    for (int count = 1; count > 0 && !atomic_load(&upkeep->is_stopping);) {
        if (!store_expire_runs(upkeep->store, before, RUNS_IN_A_BATCH, &count, error)) {
            return false;
        }
        if (count > 0) {
            LOG(LOG_INFO, "runs_expired", LOG_NUMBER("count", count));
        }
    }
    return true;
}

static bool expire_datasets(struct upkeep *upkeep, int64_t before, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    bool ok = arena || FAIL_MEMORY(error);
    for (struct dataset_record dataset = {0}; ok && !atomic_load(&upkeep->is_stopping);) {
        ok = store_expire_dataset(upkeep->store, arena, before, &dataset, error);
        if (!ok || !dataset.digest) {
            break;
        }
        LOG(LOG_INFO, "upload_expired", LOG_TEXT("sha256", dataset.digest));
    }
    arena_destroy(arena);
    return ok;
}

static bool sweep(struct upkeep *upkeep, struct error *error)
{
    const int64_t now = clock_now();
    int abandoned;
    if (!store_expire_deliveries(upkeep->store, now - DELIVERY_PATIENCE, &abandoned, error)) {
        return false;
    }
    if (abandoned > 0) {
        LOG(LOG_ERROR, "deliveries_abandoned", LOG_NUMBER("count", abandoned));
    }
    return store_forget_deletions(upkeep->store, now - DELETIONS_REMEMBERED, error) &&
           (upkeep->retention == 0 || (expire_runs(upkeep, now - upkeep->retention, error) &&
                                       expire_datasets(upkeep, now - upkeep->retention, error)));
}

static void tick(void *data)
{
    struct upkeep *upkeep = data;
    struct error error;
    if (!store_is_writable(upkeep->store) && store_probe(upkeep->store, &error)) {
        LOG(LOG_INFO, "store_recovered", LOG_TEXT("status", "ready"));
    }
    if (clock_steady() < upkeep->next_sweep) {
        return;
    }
    if (!sweep(upkeep, &error)) {
        LOG(LOG_ERROR, "sweep_failed", LOG_TEXT("error", error.message));
    }
    /* The allocator would otherwise keep, for ever, the most that a burst of work needed. */
    malloc_trim(0);
    const bool is_brief = upkeep->retention > 0 && upkeep->retention < LONGEST_SWEEP_PAUSE;
    upkeep->next_sweep = clock_steady() + (is_brief ? upkeep->retention : LONGEST_SWEEP_PAUSE);
}

struct upkeep *upkeep_start(struct arena *arena, struct store *store, int64_t retention,
                            struct error *error)
{
    struct upkeep *upkeep = ARENA_NEW(arena, struct upkeep, 1);
    if (!upkeep) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *upkeep = (struct upkeep){.store = store, .retention = retention};
    upkeep->ticker = ticker_start(TICK_PAUSE, tick, upkeep, error);
    return upkeep->ticker ? upkeep : NULL;
}

void upkeep_stop(struct upkeep *upkeep)
{
    if (upkeep) {
        atomic_store(&upkeep->is_stopping, true);
        ticker_stop(upkeep->ticker);
    }
}
