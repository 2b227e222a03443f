#include "server/workers/maintenance.h"

#include <malloc.h>

#include "server/runtime/clock.h"
#include "server/runtime/log.h"
#include "server/runtime/ticker.h"
#include "server/store/datasets.h"
#include "server/store/deliveries.h"
#include "server/store/runs.h"

enum {
    PROBE_PAUSE = 500000,
    RUNS_IN_A_BATCH = 100 /* small, since other writes wait for each */
};

static const int64_t LONGEST_SWEEP_PAUSE = 60 * MICROSECONDS_PER_SECOND;
static const int64_t DELIVERIES_RETRIED_FOR = 72 * MICROSECONDS_PER_HOUR;
static const int64_t DELETIONS_REMEMBERED = 168 * MICROSECONDS_PER_HOUR;

struct maintenance {
    struct store *store;
    int64_t retention;
    int64_t next_sweep;
    bool is_unavailable; /* as the log last said */
    atomic_bool is_stopping;
    struct ticker *ticker;
};

static bool expire_runs(struct maintenance *maintenance, int64_t age, struct error *error)
{
    for (int count = 1; count > 0 && !atomic_load(&maintenance->is_stopping);) {
        struct arena *arena = arena_create(SIZE_MAX, NULL);
        const bool ok = arena ? store_expire_runs(maintenance->store, arena, age, RUNS_IN_A_BATCH,
                                                  &count, error)
                              : FAIL_MEMORY(error);
        arena_destroy(arena);
        if (!ok) {
            return false;
        }
        if (count > 0) {
            LOG(LOG_INFO, "runs_expired", LOG_NUMBER("count", count));
        }
    }
    return true;
}

static bool expire_datasets(struct maintenance *maintenance, int64_t age, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    bool ok = arena || FAIL_MEMORY(error);
    for (struct dataset_record dataset = {0}; ok && !atomic_load(&maintenance->is_stopping);) {
        ok = store_expire_dataset(maintenance->store, arena, age, &dataset, error);
        if (!ok || !dataset.digest) {
            break;
        }
        LOG(LOG_INFO, "upload_expired", LOG_TEXT("sha256", dataset.digest));
    }
    arena_destroy(arena);
    return ok;
}

static bool sweep(struct maintenance *maintenance, struct error *error)
{

    int abandoned;
    if (!store_expire_deliveries(maintenance->store, DELIVERIES_RETRIED_FOR, &abandoned, error)) {
        return false;
    }
    if (abandoned > 0) {
        LOG(LOG_ERROR, "deliveries_abandoned", LOG_NUMBER("count", abandoned));
    }
    return store_forget_deletions(maintenance->store, DELETIONS_REMEMBERED, error) &&
           store_remove_orphan_files(maintenance->store, error) &&
           (maintenance->retention == 0 ||
            (expire_runs(maintenance, maintenance->retention, error) &&
             expire_datasets(maintenance, maintenance->retention, error)));
}

static void maintain(void *data)
{
    struct maintenance *maintenance = data;
    struct error error;
    const bool is_available = store_probe(maintenance->store, &error);
    if (!is_available && !maintenance->is_unavailable) {
        LOG(LOG_ERROR, "store_unavailable", LOG_TEXT("error", error.message));
    } else if (is_available && maintenance->is_unavailable) {
        LOG(LOG_INFO, "store_recovered", LOG_TEXT("status", "ready"));
    }
    maintenance->is_unavailable = !is_available;
    if (!is_available || clock_steady() < maintenance->next_sweep) {
        return;
    }
    if (!sweep(maintenance, &error)) {
        LOG(LOG_ERROR, "sweep_failed", LOG_TEXT("error", error.message));
    }
    /* The allocator would otherwise keep, for ever, the most that a burst of work needed. */
    malloc_trim(0);
    const bool is_brief =
        maintenance->retention > 0 && maintenance->retention < LONGEST_SWEEP_PAUSE;
    maintenance->next_sweep =
        clock_steady() + (is_brief ? maintenance->retention : LONGEST_SWEEP_PAUSE);
}

struct maintenance *maintenance_start(struct arena *arena, struct store *store, int64_t retention,
                                      struct error *error)
{
    struct maintenance *maintenance = ARENA_NEW(arena, struct maintenance, 1);
    if (!maintenance) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *maintenance = (struct maintenance){.store = store, .retention = retention};
    maintenance->ticker = ticker_start(PROBE_PAUSE, maintain, maintenance, error);
    return maintenance->ticker ? maintenance : NULL;
}

void maintenance_stop(struct maintenance *maintenance)
{
    if (maintenance) {
        atomic_store(&maintenance->is_stopping, true);
        ticker_stop(maintenance->ticker);
    }
}
