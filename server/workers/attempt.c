/* An attempt is stopped by setting the flag that the core polls; the first cause is the one that
 * counts. A ticker does that for timeouts.
 *
 * Jobs share one memory budget, so a job can be refused memory that a greedy neighbour holds. Such
 * a job runs once more with the server to itself, and only then may it fail. */
#include "server/workers/attempt.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/runtime/clock.h"
#include "server/runtime/ticker.h"

enum {
    WATCH_PAUSE = 50000
};

struct attempts {
    struct resources *resources;
    struct ticker *watch;
    pthread_rwlock_t floor; /* held for reading by each evaluation, or for writing by one alone */
    pthread_mutex_t mutex;  /* guards what follows, and each attempt's cause and deadline */
    struct attempt *first;
    bool is_shut_down;
};

/* Called with the mutex held. */
static void stop(struct attempt *attempt, enum stop_cause cause)
{
    if (attempt->cause == STOP_NONE) {
        attempt->cause = cause;
        atomic_store(&attempt->is_stopped, true);
    }
}

static void stop_overdue(void *data)
{
    struct attempts *attempts = data;
    const int64_t now = clock_steady();
    pthread_mutex_lock(&attempts->mutex);
    for (struct attempt *attempt = attempts->first; attempt; attempt = attempt->next) {
        if (attempt->deadline != 0 && now > attempt->deadline) {
            stop(attempt, STOP_TIMED_OUT);
        }
    }
    pthread_mutex_unlock(&attempts->mutex);
}

struct attempts *attempts_create(struct resources *resources, struct error *error)
{
    struct attempts *attempts = malloc(sizeof *attempts);
    if (!attempts) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *attempts = (struct attempts){.resources = resources,
                                  .floor = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                                  .mutex = PTHREAD_MUTEX_INITIALIZER};
    attempts->watch = ticker_start(WATCH_PAUSE, stop_overdue, attempts, error);
    if (!attempts->watch) {
        free(attempts);
        return NULL;
    }
    return attempts;
}

void attempts_destroy(struct attempts *attempts)
{
    if (attempts) {
        ticker_stop(attempts->watch);
        free(attempts);
    }
}

void attempt_begin(struct attempt *attempt, struct attempts *attempts, const char *job_id)
{
    *attempt = (struct attempt){.all = attempts,
                                .host = {.resources = attempts->resources,
                                         .job_id = job_id,
                                         .progress_mutex = PTHREAD_MUTEX_INITIALIZER}};
    pthread_mutex_lock(&attempts->mutex);
    attempt->next = attempts->first;
    attempts->first = attempt;
    if (attempts->is_shut_down) {
        stop(attempt, STOP_SHUTDOWN);
    }
    pthread_mutex_unlock(&attempts->mutex);
}

void attempt_end(struct attempt *attempt)
{
    pthread_mutex_lock(&attempt->all->mutex);
    struct attempt **link = &attempt->all->first;
    while (*link != attempt) {
        link = &(*link)->next;
    }
    *link = attempt->next;
    pthread_mutex_unlock(&attempt->all->mutex);
}

static void set_deadline(struct attempt *attempt, int64_t deadline)
{
    pthread_mutex_lock(&attempt->all->mutex);
    attempt->deadline = deadline;
    pthread_mutex_unlock(&attempt->all->mutex);
}

static bool run_once(struct attempt *attempt, const struct job *job, job_action action,
                     void *result, struct error *error)
{
    struct resources *resources = attempt->all->resources;
    const struct context context = {
        .arena = arena_create((size_t)resources->settings->job_memory, &resources->memory),
        .executor = resources->pool,
        .cancelled = &attempt->is_stopped};
    if (!context.arena) {
        return FAIL_MEMORY(error);
    }
    const struct job_host host = host_callbacks(&attempt->host);
    set_deadline(attempt, clock_steady() + clock_duration(job_timeout_seconds(job)));
    const bool ok =
        context_may_continue(&context, error) && action(&context, job, &host, result, error);
    /* A job that overran between two ticks has timed out all the same. */
    stop_overdue(attempt->all);
    set_deadline(attempt, 0);
    arena_destroy(context.arena);
    return ok;
}

bool attempt_run(struct attempt *attempt, const struct job *job, job_action action, void *result,
                 struct error *error)
{
    struct attempts *attempts = attempt->all;
    const atomic_size_t *refusals = &attempts->resources->memory.refusals;
    pthread_rwlock_rdlock(&attempts->floor);
    const size_t refusals_before = atomic_load(refusals);
    bool ok = run_once(attempt, job, action, result, error);
    pthread_rwlock_unlock(&attempts->floor);
    if (!ok && error->kind == ERROR_MEMORY && atomic_load(refusals) != refusals_before) {
        pthread_rwlock_wrlock(&attempts->floor);
        ok = run_once(attempt, job, action, result, error);
        pthread_rwlock_unlock(&attempts->floor);
    }
    return ok;
}

enum stop_cause attempt_stop_cause(struct attempt *attempt)
{
    pthread_mutex_lock(&attempt->all->mutex);
    const enum stop_cause cause = attempt->cause;
    pthread_mutex_unlock(&attempt->all->mutex);
    return cause;
}

json_t *attempt_timeout_problem(const struct job *job)
{
    char detail[128];
    snprintf(detail, sizeof detail,
             "the job timed out after %g seconds; raise its timeout_seconds to allow more",
             job_timeout_seconds(job));
    return problem_create(504, "timeout", "The job ran out of time", detail);
}

/* Called with the mutex held. */
static struct attempt *find(const struct attempts *attempts, const char *job_id)
{
    struct attempt *attempt = attempts->first;
    while (attempt && !(attempt->host.job_id && strcmp(attempt->host.job_id, job_id) == 0)) {
        attempt = attempt->next;
    }
    return attempt;
}

void attempts_cancel(struct attempts *attempts, const char *job_id)
{
    pthread_mutex_lock(&attempts->mutex);
    struct attempt *attempt = find(attempts, job_id);
    if (attempt) {
        stop(attempt, STOP_CANCELLED);
    }
    pthread_mutex_unlock(&attempts->mutex);
}

void attempts_shut_down(struct attempts *attempts)
{
    pthread_mutex_lock(&attempts->mutex);
    attempts->is_shut_down = true;
    for (struct attempt *attempt = attempts->first; attempt; attempt = attempt->next) {
        stop(attempt, STOP_SHUTDOWN);
    }
    pthread_mutex_unlock(&attempts->mutex);
}

bool attempts_are_shut_down(struct attempts *attempts)
{
    pthread_mutex_lock(&attempts->mutex);
    const bool is_shut_down = attempts->is_shut_down;
    pthread_mutex_unlock(&attempts->mutex);
    return is_shut_down;
}

bool attempts_progress(struct attempts *attempts, const char *job_id, struct progress *progress)
{
    pthread_mutex_lock(&attempts->mutex);
    struct attempt *attempt = find(attempts, job_id);
    if (attempt) {
        *progress = host_progress(&attempt->host);
    }
    pthread_mutex_unlock(&attempts->mutex);
    return attempt != NULL;
}

void attempts_each(struct attempts *attempts,
                   void (*visit)(void *data, const char *job_id, const struct progress *progress),
                   void *data)
{
    pthread_mutex_lock(&attempts->mutex);
    for (struct attempt *attempt = attempts->first; attempt; attempt = attempt->next) {
        if (attempt->host.job_id && attempt->cause == STOP_NONE) {
            const struct progress progress = host_progress(&attempt->host);
            visit(data, attempt->host.job_id, &progress);
        }
    }
    pthread_mutex_unlock(&attempts->mutex);
}
