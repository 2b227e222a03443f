/* A connection is suspended whenever its request is off its HTTP thread, so neither a slow step nor
 * a wait holds that thread. Suspending and joining a queue or the waiters happen under one mutex,
 * and whoever takes a request out resumes it, exactly once.
 *
 * A job may change between a step's reading it and the request's joining the waiters. So changes
 * are counted, and a request that has missed one runs its step again instead of waiting. */
#include "server/http/dispatcher.h"

#include <poll.h>

#include "server/runtime/clock.h"

enum {
    DISCONNECT_CHECK_PERIOD = 250000
};

static const size_t THREAD_COUNTS[THREAD_KIND_COUNT] = {
    [THREAD_STORE] = 48, /* also the most requests that can share a commit */
    [THREAD_COMPUTE] = 3,
    [THREAD_DRY_RUN] = 2};

struct dispatcher {
    struct api *api;
    struct task_queue *threads[THREAD_KIND_COUNT];
    size_t waiter_limit;
    _Atomic uint64_t changes;
    int64_t next_disconnect_check;
    pthread_mutex_t mutex; /* guards what follows */
    struct http_request *waiters;
    struct http_request *dry_runs; /* queued or running */
    bool is_closed;
};

struct dispatcher *dispatcher_start(struct arena *arena, struct api *api, size_t waiter_limit,
                                    struct error *error)
{
    struct dispatcher *dispatcher = ARENA_NEW(arena, struct dispatcher, 1);
    if (!dispatcher) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *dispatcher = (struct dispatcher){
        .api = api, .mutex = PTHREAD_MUTEX_INITIALIZER, .waiter_limit = waiter_limit};
    for (size_t kind = 0; kind < THREAD_KIND_COUNT; kind++) {
        if (THREAD_COUNTS[kind] > 0 &&
            !(dispatcher->threads[kind] = task_queue_start(THREAD_COUNTS[kind], error))) {
            dispatcher_close(dispatcher);
            return NULL;
        }
    }
    return dispatcher;
}

static void run_step(struct http_request *request)
{
    request->changes_seen = atomic_load(&request->dispatcher->changes);
    api_step(&request->call);
}

static void run_and_resume(void *data)
{
    struct http_request *request = data;
    run_step(request);
    MHD_resume_connection(request->connection);
}

static void run_dry_run_and_resume(void *data)
{
    struct http_request *request = data;
    struct dispatcher *dispatcher = request->dispatcher;
    run_step(request);
    pthread_mutex_lock(&dispatcher->mutex);
    struct http_request **link = &dispatcher->dry_runs;
    while (*link != request) {
        link = &(*link)->next;
    }
    *link = request->next;
    pthread_mutex_unlock(&dispatcher->mutex);
    MHD_resume_connection(request->connection);
}

/* This and the next are called with the mutex held, and are true if they suspended the request. */
static bool queue_step(struct dispatcher *dispatcher, struct http_request *request)
{
    if (dispatcher->is_closed) {
        api_reply_shutting_down(&request->call);
        return false;
    }
    MHD_suspend_connection(request->connection);
    const enum step_thread thread = request->call.next.thread;
    request->task = (struct task){.run = run_and_resume, .data = request};
    if (thread == THREAD_DRY_RUN) {
        request->task.run = run_dry_run_and_resume;
        request->next = dispatcher->dry_runs;
        dispatcher->dry_runs = request;
    }
    task_queue_push(dispatcher->threads[thread], &request->task);
    return true;
}

static bool join_waiters(struct dispatcher *dispatcher, struct http_request *request)
{
    atomic_size_t *count = &dispatcher->api->waiter_count;
    if (dispatcher->is_closed || atomic_load(count) >= dispatcher->waiter_limit) {
        api_refuse_wait(&request->call);
        return false;
    }
    request->call.next.awaits_change = false;
    if (request->changes_seen != atomic_load(&dispatcher->changes)) {
        return false;
    }
    MHD_suspend_connection(request->connection);
    request->next = dispatcher->waiters;
    dispatcher->waiters = request;
    atomic_fetch_add(count, 1);
    return true;
}

bool dispatcher_advance(struct dispatcher *dispatcher, struct http_request *request)
{
    struct next_step *next = &request->call.next;
    request->dispatcher = dispatcher;
    while (next->step) {
        if (next->thread == THREAD_LOOKUP) {
            next->thread = store_is_shared(dispatcher->api->store) ? THREAD_STORE : THREAD_HTTP;
        }
        if (next->thread == THREAD_HTTP && !next->awaits_change) {
            run_step(request);
            continue;
        }
        pthread_mutex_lock(&dispatcher->mutex);
        const bool is_suspended = next->awaits_change ? join_waiters(dispatcher, request)
                                                      : queue_step(dispatcher, request);
        pthread_mutex_unlock(&dispatcher->mutex);
        if (is_suspended) {
            return false;
        }
    }
    return true;
}

static void resume_waiters(struct dispatcher *dispatcher,
                           bool (*is_due)(struct http_request *request, const void *data),
                           const void *data)
{
    pthread_mutex_lock(&dispatcher->mutex);
    for (struct http_request **link = &dispatcher->waiters; *link;) {
        struct http_request *request = *link;
        if (is_due(request, data)) {
            *link = request->next;
            atomic_fetch_sub(&dispatcher->api->waiter_count, 1);
            MHD_resume_connection(request->connection);
        } else {
            link = &request->next;
        }
    }
    pthread_mutex_unlock(&dispatcher->mutex);
}

static bool awaits(struct http_request *request, const void *job_id)
{
    const char *awaited = request->call.next.awaited_job;
    return !job_id || !awaited || strcmp(awaited, job_id) == 0;
}

void dispatcher_job_changed(struct dispatcher *dispatcher, const char *job_id)
{
    atomic_fetch_add(&dispatcher->changes, 1);
    resume_waiters(dispatcher, awaits, job_id);
}

struct wait_expiry {
    int64_t now;
    bool checks_disconnects;
};

/* libmicrohttpd does not watch a suspended connection. */
static bool has_disconnected(const struct http_request *request)
{
    struct pollfd client = {.fd = request->socket, .events = POLLRDHUP};
    return poll(&client, 1, 0) > 0;
}

static bool is_over(struct http_request *request, const void *data)
{
    const struct wait_expiry *expiry = data;
    if (expiry->checks_disconnects && has_disconnected(request)) {
        request->call.wait_until = 0;
    }
    return expiry->now >= request->call.wait_until;
}

static void mark_abandoned_dry_runs(struct dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->mutex);
    for (struct http_request *request = dispatcher->dry_runs; request; request = request->next) {
        if (has_disconnected(request)) {
            atomic_store(&request->call.is_abandoned, true);
        }
    }
    pthread_mutex_unlock(&dispatcher->mutex);
}

void dispatcher_expire_waits(struct dispatcher *dispatcher)
{
    const int64_t now = clock_steady();
    const struct wait_expiry expiry = {now, now >= dispatcher->next_disconnect_check};
    if (expiry.checks_disconnects) {
        dispatcher->next_disconnect_check = now + DISCONNECT_CHECK_PERIOD;
        mark_abandoned_dry_runs(dispatcher);
    }
    resume_waiters(dispatcher, is_over, &expiry);
}

void dispatcher_close(struct dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->mutex);
    dispatcher->is_closed = true;
    pthread_mutex_unlock(&dispatcher->mutex);
    resume_waiters(dispatcher, awaits, NULL);
    for (size_t kind = 0; kind < THREAD_KIND_COUNT; kind++) {
        task_queue_stop(dispatcher->threads[kind]);
    }
}
