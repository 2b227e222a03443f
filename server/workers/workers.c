/* Each worker claims jobs until none is left, then sleeps until it is woken for a new one. The
 * last worker takes only small jobs, so those never wait for a huge one to finish.
 *
 * Jobs that have been running at several crashes can exist only at a start. The first worker runs
 * them one at a time, before the others begin. */
#include "server/workers/workers.h"

#include <stdlib.h>

#include "server/runtime/clock.h"
#include "server/runtime/log.h"
#include "server/runtime/thread.h"

struct worker {
    struct workers *all;
    pthread_t thread;
    pthread_cond_t woken;
    struct claim claim; /* its job is the one to run next, if any */
    bool is_asleep;
    int64_t retry_pause;
};

struct workers {
    struct workbench bench;
    struct job_statistics statistics;
    atomic_bool is_draining;
    pthread_mutex_t mutex; /* guards what follows, and each `is_asleep` */
    uint64_t arrivals;     /* tells a worker that a job came while it found the queue empty */
    bool suspects_are_done;
    size_t active; /* threads that have not returned */
    size_t started;
    size_t count;
    struct worker each[];
};

/* False once it is known that no such job is queued. */
static bool run_next(struct worker *worker, int64_t least_interruptions)
{
    const struct workbench *bench = &worker->all->bench;
    struct claim *claim = &worker->claim;
    claim->filter.least_interruptions = least_interruptions;
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct error error;
    if (!(arena || FAIL_MEMORY(&error)) ||
        !(claim->job.id[0] || store_claim(bench->store, claim, &error))) {
        arena_destroy(arena);
        LOG(LOG_ERROR, "claim_failed", LOG_TEXT("error", error.message));
        clock_back_off(&worker->retry_pause);
        return true;
    }
    worker->retry_pause = 0;
    const bool found = claim->job.id[0] != '\0';
    if (found) {
        execution_run(bench, arena, claim);
    }
    arena_destroy(arena);
    return found;
}

/* This and the two that follow are called with the mutex held. */
static void wake(struct worker *worker)
{
    worker->is_asleep = false;
    pthread_cond_signal(&worker->woken);
}

static void wake_all(struct workers *workers)
{
    for (size_t i = 0; i < workers->count; i++) {
        wake(&workers->each[i]);
    }
}

static void sleep_until_woken(struct worker *worker)
{
    for (worker->is_asleep = true; worker->is_asleep;) {
        pthread_cond_wait(&worker->woken, &worker->all->mutex);
    }
}

static void *context(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->all;
    thread_give_way();
    pthread_mutex_lock(&workers->mutex);
    while (!workers->is_draining) {
        const bool suspects_only = !workers->suspects_are_done;
        if (suspects_only && worker != workers->each) {
            sleep_until_woken(worker);
            continue;
        }
        const uint64_t arrivals = workers->arrivals;
        pthread_mutex_unlock(&workers->mutex);
        const bool found = run_next(worker, suspects_only ? INTERRUPTIONS_TO_RUN_ALONE : 0);
        pthread_mutex_lock(&workers->mutex);
        if (!found && suspects_only) {
            workers->suspects_are_done = true;
            wake_all(workers);
        } else if (!found && arrivals == workers->arrivals && !workers->is_draining) {
            sleep_until_woken(worker);
        }
    }
    workers->active--;
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

static bool recover(struct store *store, struct error *error)
{
    int count;
    if (!store_requeue(store, true, &count, error)) {
        return false;
    }
    if (count > 0) {
        LOG(LOG_WARNING, "jobs_requeued_after_crash", LOG_NUMBER("count", count));
    }
    return true;
}

static bool start_threads(struct workers *workers, struct error *error)
{
    pthread_mutex_lock(&workers->mutex);
    while (workers->started < workers->count) {
        struct worker *worker = &workers->each[workers->started];
        if (!thread_start(&worker->thread, context, worker, error)) {
            break;
        }
        workers->active = ++workers->started;
    }
    pthread_mutex_unlock(&workers->mutex);
    return workers->started == workers->count;
}

struct workers *workers_create(struct resources *resources, struct attempts *attempts,
                               struct error *error)
{
    const size_t count = (size_t)resources->settings->workers + 1;
    struct workers *workers = calloc(1, sizeof *workers + count * sizeof(struct worker));
    if (!workers) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&workers->mutex, NULL);
    workers->bench =
        (struct workbench){resources->store, attempts, &workers->statistics, &workers->is_draining};
    workers->count = count;
    for (size_t i = 0; i < count; i++) {
        workers->each[i] = (struct worker){.all = workers,
                                           .woken = PTHREAD_COND_INITIALIZER,
                                           .claim.filter.small_only = i + 1 == count};
    }
    return workers;
}

bool workers_start(struct workers *workers, struct error *error)
{
    return recover(workers->bench.store, error) && start_threads(workers, error);
}

void workers_wake(struct workers *workers, bool job_is_small)
{
    pthread_mutex_lock(&workers->mutex);
    workers->arrivals++;
    for (size_t i = 0; i < workers->count; i++) {
        struct worker *worker = &workers->each[i];
        if (worker->is_asleep && (job_is_small || !worker->claim.filter.small_only)) {
            wake(worker);
            break;
        }
    }
    pthread_mutex_unlock(&workers->mutex);
}

struct job_statistics *workers_statistics(struct workers *workers)
{
    return &workers->statistics;
}

bool workers_drain(struct workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    workers->is_draining = true;
    wake_all(workers);
    const bool is_drained = workers->active == 0;
    pthread_mutex_unlock(&workers->mutex);
    return is_drained;
}

void workers_stop(struct workers *workers)
{
    if (!workers || workers->started == 0) {
        return;
    }
    workers_drain(workers);
    attempts_shut_down(workers->bench.attempts);
    while (workers->started > 0) {
        pthread_join(workers->each[--workers->started].thread, NULL);
    }
    int count;
    struct error error;
    if (!store_requeue(workers->bench.store, false, &count, &error)) {
        LOG(LOG_ERROR, "requeue_failed", LOG_TEXT("error", error.message));
    } else if (count > 0) {
        LOG(LOG_INFO, "jobs_requeued", LOG_NUMBER("count", count));
    }
}

void workers_destroy(struct workers *workers)
{
    free(workers);
}
