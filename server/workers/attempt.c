/* An attempt is stopped by setting the flag that the core polls. The first cause is the one that
 * counts. A ticker checks the deadlines.
 *
 * Jobs share one memory budget, so a job can be refused memory that its neighbours hold. Such a job
 * waits until some memory is free and runs again, each time waiting for four times as much. Its
 * last try reserves the whole of --job-memory. Other jobs go on meanwhile.
 *
 * A small job must never come to wait for more than it needs, since long jobs may hold that for
 * hours. So the second try reserves a little, and the last always leaves that much unreserved. */
#include "server/workers/attempt.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "server/runtime/clock.h"
#include "server/runtime/json_guard.h"
#include "server/runtime/ticker.h"

enum {
    WATCH_PAUSE = 50000,
    MEMORY_POLL_PAUSE = 5000,
    SMALL_JOB_BYTES = 4 << 20,
    QUICK_CPU_TIME = 100000,
    QUICK_ELAPSED_TIME = 10000000 /* for a job that waits, as for a slow disk */
};

struct attempts {
    struct resources *resources;
    struct ticker *watch;
    pthread_mutex_t mutex; /* guards what follows, and each attempt's cause and deadlines */
    struct attempt *first;
    bool is_shut_down;
};

/* This and the next are called with the mutex held. */
static void stop(struct attempt *attempt, enum stop_cause cause)
{
    if (attempt->cause == STOP_NONE) {
        attempt->cause = cause;
        atomic_store(&attempt->is_stopped, true);
    }
}

static void check_deadlines(struct attempt *attempt, int64_t now)
{
    if (attempt->terms.is_abandoned && atomic_load(attempt->terms.is_abandoned)) {
        stop(attempt, STOP_CANCELLED);
    }
    if (attempt->deadline != 0 && now > attempt->deadline) {
        stop(attempt, STOP_TIMED_OUT);
    }
}

static void watch(void *data)
{
    struct attempts *attempts = data;
    const int64_t now = clock_steady();
    pthread_mutex_lock(&attempts->mutex);
    for (struct attempt *attempt = attempts->first; attempt; attempt = attempt->next) {
        check_deadlines(attempt, now);
        if (attempt->terms.must_be_quick && attempt->deadline != 0 &&
            (clock_read(attempt->cpu_clock) > attempt->cpu_deadline ||
             now > attempt->began_at + QUICK_ELAPSED_TIME)) {
            stop(attempt, STOP_NOT_QUICK);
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
    *attempts = (struct attempts){.resources = resources, .mutex = PTHREAD_MUTEX_INITIALIZER};
    attempts->watch = ticker_start(WATCH_PAUSE, watch, attempts, error);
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

void attempt_begin(struct attempt *attempt, struct attempts *attempts, struct attempt_terms terms)
{
    *attempt = (struct attempt){.all = attempts,
                                .terms = terms,
                                .began_at = clock_steady(),
                                .host = {.resources = attempts->resources,
                                         .job_id = terms.job_id,
                                         .progress_mutex = PTHREAD_MUTEX_INITIALIZER}};
    if (terms.must_be_quick) {
        pthread_getcpuclockid(pthread_self(), &attempt->cpu_clock);
        attempt->cpu_deadline = clock_read(attempt->cpu_clock) + QUICK_CPU_TIME;
    }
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
    arena_destroy(attempt->arena);
    arena_destroy(attempt->reservation);
}

/* A job that overran between two ticks has timed out all the same. */
static void set_deadline(struct attempt *attempt, int64_t deadline)
{
    pthread_mutex_lock(&attempt->all->mutex);
    check_deadlines(attempt, clock_steady());
    attempt->deadline = deadline;
    pthread_mutex_unlock(&attempt->all->mutex);
}

void attempt_count_request(struct attempt *attempt, size_t bytes)
{
    attempt->request_bytes = bytes;
}

struct evaluation_call {
    const struct job *job;
    job_action action;
    void *result;
};

static bool run_once(struct attempt *attempt, struct evaluation_call call, size_t limit,
                     struct error *error)
{
    struct resources *resources = attempt->all->resources;
    const struct context context = {
        .arena = arena_create(limit, attempt->reservation ? NULL : &resources->memory),
        .executor = resources->pool,
        .cancelled = &attempt->is_stopped};
    if (!context.arena) {
        return FAIL_MEMORY(error);
    }
    attempt->host.context = &context;
    const struct job_host host = host_callbacks(&attempt->host);
    const bool ok = context_may_continue(&context, error) &&
                    (arena_charge(context.arena, attempt->request_bytes) || FAIL_MEMORY(error)) &&
                    call.action(&context, call.job, &host, call.result, error);
    attempt->host.context = NULL;
    if (ok) {
        attempt->arena = context.arena;
    } else {
        arena_destroy(context.arena);
    }
    return ok;
}

/* Returns when that much of the budget is free, and taken if there is a reservation to hold it, or
 * when the attempt has been stopped. A job that needs much is not a quick one. */
static void await_memory(struct attempt *attempt, size_t bytes)
{
    const struct memory_budget *shared = &attempt->all->resources->memory;
    pthread_mutex_lock(&attempt->all->mutex);
    if (attempt->terms.must_be_quick && bytes > SMALL_JOB_BYTES) {
        stop(attempt, STOP_NOT_QUICK);
    }
    pthread_mutex_unlock(&attempt->all->mutex);
    while (!atomic_load(&attempt->is_stopped) &&
           !(atomic_load(&shared->used) <= shared->limit - bytes &&
             (!attempt->reservation || arena_charge(attempt->reservation, bytes)))) {
        clock_sleep(MEMORY_POLL_PAUSE);
    }
}

/* The reservation is kept only if the job succeeds, since it then holds the result. */
static bool run_reserved(struct attempt *attempt, struct evaluation_call call, size_t reserved,
                         size_t limit, struct error *error)
{
    attempt->reservation = arena_create(reserved, &attempt->all->resources->memory);
    if (!attempt->reservation) {
        return FAIL_MEMORY(error);
    }
    await_memory(attempt, reserved);
    if (run_once(attempt, call, limit, error)) {
        return true;
    }
    arena_destroy(attempt->reservation);
    attempt->reservation = NULL;
    return false;
}

static bool run_until_it_fits(struct attempt *attempt, struct evaluation_call call,
                              struct error *error)
{
    const struct memory_budget *shared = &attempt->all->resources->memory;
    const size_t most = (size_t)attempt->all->resources->settings->job_memory;
    for (size_t awaited = SMALL_JOB_BYTES;; awaited *= 4) {
        const size_t refusals = atomic_load(&shared->refusals);
        bool ok = run_once(attempt, call, most, error);
        if (ok || error->kind != ERROR_MEMORY || atomic_load(&shared->refusals) == refusals) {
            return ok;
        }
        if (awaited >= most) {
            break;
        }
        if (awaited > SMALL_JOB_BYTES) {
            await_memory(attempt, awaited);
            continue;
        }
        ok = run_reserved(attempt, call, awaited, awaited, error);
        if (ok || error->kind != ERROR_MEMORY) {
            return ok;
        }
    }
    const size_t spare = MIN(SMALL_JOB_BYTES, shared->limit / 4);
    return run_reserved(attempt, call, MIN(most, shared->limit - spare), most, error);
}

bool attempt_run(struct attempt *attempt, const struct job *job, job_action action, void *result,
                 struct error *error)
{
    set_deadline(attempt, clock_steady() + clock_duration(job_timeout_seconds(job)));
    const bool ok =
        run_until_it_fits(attempt, (struct evaluation_call){job, action, result}, error);
    set_deadline(attempt, 0);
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

/* Called with the mutex held. The newest attempt of a job comes first. */
static struct attempt *find(const struct attempts *attempts, const char *job_id)
{
    struct attempt *attempt = attempts->first;
    while (attempt && !(attempt->terms.job_id && strcmp(attempt->terms.job_id, job_id) == 0)) {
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

bool attempts_progress(struct attempts *attempts, const char *job_id, struct job_progress *progress)
{
    pthread_mutex_lock(&attempts->mutex);
    struct attempt *attempt = find(attempts, job_id);
    if (attempt) {
        *progress = host_progress(&attempt->host);
    }
    pthread_mutex_unlock(&attempts->mutex);
    return attempt != NULL;
}

size_t attempts_list_heartbeats(struct attempts *attempts, int64_t age,
                                struct heartbeat *heartbeats, size_t limit)
{
    const int64_t began_by = clock_steady() - age;
    size_t count = 0;
    pthread_mutex_lock(&attempts->mutex);
    for (struct attempt *each = attempts->first; each && count < limit; each = each->next) {
        if (each->terms.lease.job && each->began_at <= began_by) {
            heartbeats[count++] = (struct heartbeat){.lease = each->terms.lease,
                                                     .progress = host_progress(&each->host)};
        }
    }
    pthread_mutex_unlock(&attempts->mutex);
    return count;
}

void attempts_lose_lease(struct attempts *attempts, struct lease lease)
{
    pthread_mutex_lock(&attempts->mutex);
    for (struct attempt *each = attempts->first; each; each = each->next) {
        if (each->terms.lease.job == lease.job && each->terms.lease.attempt == lease.attempt) {
            stop(each, STOP_CANCELLED);
        }
    }
    pthread_mutex_unlock(&attempts->mutex);
}
