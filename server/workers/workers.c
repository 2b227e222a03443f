/* Each worker claims jobs until none is left, then sleeps until the store tells of a new one.
 *
 * The last few workers are for quick jobs, so that those never wait for long ones to end. They give
 * each job a moment of CPU time, and put one that needs more back in the queue, marked as long.
 *
 * Only the first worker takes a job that has lost two leases. So a job that keeps killing the
 * server never runs beside another that it has already interrupted twice, and is the only one to
 * fail. */
#include "server/workers/workers.h"

#include <stdlib.h>

#include "server/runtime/clock.h"
#include "server/runtime/log.h"
#include "server/runtime/thread.h"
#include "server/workers/leases.h"

enum {
    /* Trying long jobs is a waste while other workers reach a new job at least this often. */
    STALLED_TIME = 500000
};

struct worker {
    struct workers *all;
    pthread_t thread;
    pthread_cond_t woken;
    struct claim claim; /* its job is the one to run next, if any */
    bool is_asleep;
    bool met_long_job; /* the last job that it tried was not quick */
    int64_t retry_pause;
};

struct workers {
    struct worker_context context;
    struct resources *resources;
    struct leases *leases;
    struct job_statistics statistics;
    atomic_bool is_draining;
    pthread_mutex_t large_request;
    _Atomic int64_t last_start; /* of a job on a worker that takes any job, by clock_steady() */
    pthread_mutex_t mutex;      /* guards what follows, and each `is_asleep` */
    uint64_t arrivals;          /* tells a worker that a job came while it found the queue empty */
    size_t active;              /* threads that have not returned */
    size_t started;
    size_t count;
    struct worker each[];
};

/* This and the next are called with the mutex held. */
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

/* One job wakes the first sleeper, so the workers for quick jobs are the last resort. */
static void note_queued(void *data, const char *id)
{
    struct workers *workers = data;
    pthread_mutex_lock(&workers->mutex);
    workers->arrivals++;
    for (size_t i = 0; i < workers->count; i++) {
        if (workers->each[i].is_asleep) {
            wake(&workers->each[i]);
            if (id) {
                break;
            }
        }
    }
    pthread_mutex_unlock(&workers->mutex);
}

/* False once it is known that no job is queued for this worker. */
static bool run_next(struct worker *worker)
{
    struct workers *workers = worker->all;
    struct claim *claim = &worker->claim;
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct error error;
    if (!(arena || FAIL_MEMORY(&error)) ||
        !(claim->lease.job || store_claim(workers->context.store, claim, &error))) {
        arena_destroy(arena);
        LOG(LOG_ERROR, "claim_failed", LOG_TEXT("error", error.message));
        clock_back_off(&worker->retry_pause);
        return true;
    }
    worker->retry_pause = 0;
    bool may_have_more = claim->lease.job != 0;
    worker->met_long_job = false;
    if (may_have_more) {
        if (!claim->quick_only) {
            atomic_store(&workers->last_start, clock_steady());
        }
        worker->met_long_job = execution_run(&workers->context, arena, claim) == STOP_NOT_QUICK;
    }
    arena_destroy(arena);
    return may_have_more;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->all;
    thread_lower_priority();
    pthread_mutex_lock(&workers->mutex);
    while (!workers->is_draining || worker->claim.lease.job) {
        const int64_t stalled_at = atomic_load(&workers->last_start) + STALLED_TIME;
        if (worker->met_long_job && clock_steady() < stalled_at) {
            clock_wait_until(&worker->woken, &workers->mutex, stalled_at);
            continue;
        }
        const uint64_t arrivals = workers->arrivals;
        pthread_mutex_unlock(&workers->mutex);
        const bool may_have_more = run_next(worker);
        pthread_mutex_lock(&workers->mutex);
        worker->is_asleep =
            !may_have_more && arrivals == workers->arrivals && !workers->is_draining;
        while (worker->is_asleep) {
            pthread_cond_wait(&worker->woken, &workers->mutex);
        }
    }
    workers->active--;
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

struct workers *workers_create(struct resources *resources, struct attempts *attempts,
                               struct error *error)
{
    const struct settings *settings = resources->settings;
    const size_t count = settings->workers > 0 ? (size_t)settings->workers + QUICK_WORKERS : 0;
    struct workers *workers = calloc(1, sizeof *workers + count * sizeof(struct worker));
    if (!workers) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&workers->mutex, NULL);
    workers->resources = resources;
    workers->context = (struct worker_context){settings,
                                               resources->store,
                                               attempts,
                                               &workers->statistics,
                                               &workers->is_draining,
                                               &workers->large_request};
    pthread_mutex_init(&workers->large_request, NULL);
    workers->count = count;
    for (size_t i = 0; i < count; i++) {
        workers->each[i] = (struct worker){.all = workers,
                                           .woken = PTHREAD_COND_INITIALIZER,
                                           .claim = {.quick_only = i >= (size_t)settings->workers,
                                                     .most_lost_leases = i == 0 ? INT64_MAX : 1}};
    }
    return workers;
}

bool workers_start(struct workers *workers, struct error *error)
{
    workers->leases = leases_start(workers->resources, workers->context.attempts, error);
    if (!workers->leases) {
        return false;
    }
    store_watch(workers->context.store, TOPIC_JOB_QUEUED, note_queued, workers);
    pthread_mutex_lock(&workers->mutex);
    while (workers->started < workers->count) {
        struct worker *worker = &workers->each[workers->started];
        if (!thread_start(&worker->thread, run_worker, worker, error)) {
            break;
        }
        workers->active = ++workers->started;
    }
    pthread_mutex_unlock(&workers->mutex);
    return workers->started == workers->count;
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
    if (!workers) {
        return;
    }
    workers_drain(workers);
    attempts_shut_down(workers->context.attempts);
    while (workers->started > 0) {
        pthread_join(workers->each[--workers->started].thread, NULL);
    }
    leases_stop(workers->leases);
    store_watch(workers->context.store, TOPIC_JOB_QUEUED, NULL, NULL);
}

void workers_destroy(struct workers *workers)
{
    free(workers);
}
