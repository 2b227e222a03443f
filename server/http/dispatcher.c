/* A connection is suspended whenever its request is off its HTTP thread, so neither a slow step nor
 * a wait holds that thread. Suspending and joining a queue or the waiters happen under one mutex,
 * and whoever takes a request out resumes it, exactly once.
 *
 * A job may change between a step's reading it and the request's joining the waiters. So changes
 * are numbered, and a request that has missed one runs its step again instead of waiting. */
#include "server/http/dispatcher.h"

#include <poll.h>

#include "core/base/hash.h"
#include "server/runtime/clock.h"

enum {
    DISCONNECT_CHECK_PERIOD = 250000,
    END_BUCKETS = 1024
};

static const size_t THREAD_COUNTS[THREAD_KIND_COUNT] = {
    [THREAD_STORE] = 48, /* also the most requests that can share a commit */
    [THREAD_FILE] = 16,
    [THREAD_COMPUTE] = 3,
    [THREAD_DRY_RUN] = 2};

struct dispatcher {
    struct api *api;
    struct task_queue *threads[THREAD_KIND_COUNT];
    size_t waiter_limit;
    _Atomic uint64_t last_change;
    int64_t next_disconnect_check;
    pthread_mutex_t mutex;          /* guards what follows */
    uint64_t last_end[END_BUCKETS]; /* of any job whose id has that hash */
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

static enum step_thread thread_of(const struct dispatcher *dispatcher, enum step_thread thread)
{
    const bool is_remote = store_is_shared(dispatcher->api->store);
    return thread != THREAD_LOOKUP ? thread : is_remote ? THREAD_STORE : THREAD_HTTP;
}

static void run_step(struct http_request *request)
{
    struct next_step *next = &request->call.next;
    request->change_seen = atomic_load(&request->dispatcher->last_change);
    api_step(&request->call);
    next->thread = thread_of(request->dispatcher, next->thread);
}

static uint64_t *last_end_of(struct dispatcher *dispatcher, const char *job_id)
{
    return &dispatcher->last_end[hash_text(text_of(job_id), 0) % END_BUCKETS];
}

/* The functions from here to join_waiters() are called with the mutex held. */
static bool has_room_to_wait(const struct dispatcher *dispatcher)
{
    return !dispatcher->is_closed &&
           atomic_load(&dispatcher->api->waiter_count) < dispatcher->waiter_limit;
}

static bool has_missed_change(struct dispatcher *dispatcher, const struct http_request *request)
{
    const char *job_id = request->call.next.awaited_job;
    return request->change_seen <
           (job_id ? *last_end_of(dispatcher, job_id) : atomic_load(&dispatcher->last_change));
}

/* The request's connection is suspended. */
static void join_waiters(struct dispatcher *dispatcher, struct http_request *request)
{
    request->call.next.awaits_change = false;
    request->next = dispatcher->waiters;
    dispatcher->waiters = request;
    atomic_fetch_add(&dispatcher->api->waiter_count, 1);
}

/* A step that asks to wait joins the waiters from here, which saves waking its HTTP thread. */
static void run_and_resume(void *data)
{
    struct http_request *request = data;
    struct dispatcher *dispatcher = request->dispatcher;
    run_step(request);
    bool waits = request->call.next.awaits_change;
    if (waits) {
        pthread_mutex_lock(&dispatcher->mutex);
        waits = has_room_to_wait(dispatcher) && !has_missed_change(dispatcher, request);
        if (waits) {
            join_waiters(dispatcher, request);
        }
        pthread_mutex_unlock(&dispatcher->mutex);
    }
    if (!waits) {
        MHD_resume_connection(request->connection);
    }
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

static bool suspend_to_wait(struct dispatcher *dispatcher, struct http_request *request)
{
    if (!has_room_to_wait(dispatcher)) {
        api_refuse_wait(&request->call);
        if (dispatcher->is_closed) {
            request->call.next.thread = THREAD_HTTP;
        }
        return false;
    }
    if (has_missed_change(dispatcher, request)) {
        request->call.next.awaits_change = false;
        return false;
    }
    MHD_suspend_connection(request->connection);
    join_waiters(dispatcher, request);
    return true;
}

bool dispatcher_advance(struct dispatcher *dispatcher, struct http_request *request)
{
    struct next_step *next = &request->call.next;
    request->dispatcher = dispatcher;
    next->thread = thread_of(dispatcher, next->thread);
    while (next->step) {
        if (next->thread == THREAD_HTTP && !next->awaits_change) {
            run_step(request);
            continue;
        }
        pthread_mutex_lock(&dispatcher->mutex);
        const bool is_suspended = next->awaits_change ? suspend_to_wait(dispatcher, request)
                                                      : queue_step(dispatcher, request);
        pthread_mutex_unlock(&dispatcher->mutex);
        if (is_suspended) {
            return false;
        }
    }
    return true;
}

/* Called with the mutex held. A step for the store's threads goes straight to their queue. At a
 * shutdown those threads are gone, and the HTTP thread gives the last answer. */
static void wake(struct dispatcher *dispatcher, struct http_request *request)
{
    atomic_fetch_sub(&dispatcher->api->waiter_count, 1);
    if (request->call.next.thread == THREAD_STORE && !dispatcher->is_closed) {
        request->task = (struct task){.run = run_and_resume, .data = request};
        task_queue_push(dispatcher->threads[THREAD_STORE], &request->task);
    } else {
        request->call.next.thread = THREAD_HTTP;
        MHD_resume_connection(request->connection);
    }
}

static void wake_waiters(struct dispatcher *dispatcher,
                         bool (*is_due)(struct http_request *request, const void *data),
                         const void *data)
{
    pthread_mutex_lock(&dispatcher->mutex);
    for (struct http_request **link = &dispatcher->waiters; *link;) {
        struct http_request *request = *link;
        if (is_due(request, data)) {
            *link = request->next;
            wake(dispatcher, request);
        } else {
            link = &request->next;
        }
    }
    pthread_mutex_unlock(&dispatcher->mutex);
}

static bool follows_feed(struct http_request *request, const void *unused)
{
    (void)unused;
    return !request->call.next.awaited_job;
}

void dispatcher_job_changed(struct dispatcher *dispatcher)
{
    atomic_fetch_add(&dispatcher->last_change, 1);
    wake_waiters(dispatcher, follows_feed, NULL);
}

/* A NULL id matches every waiter. */
static bool awaits_job(struct http_request *request, const void *job_id)
{
    const char *awaited = request->call.next.awaited_job;
    return !job_id || (awaited && strcmp(awaited, job_id) == 0);
}

void dispatcher_job_ended(struct dispatcher *dispatcher, const char *job_id)
{
    pthread_mutex_lock(&dispatcher->mutex);
    const uint64_t change = atomic_fetch_add(&dispatcher->last_change, 1) + 1;
    if (job_id) {
        *last_end_of(dispatcher, job_id) = change;
    }
    for (size_t i = 0; !job_id && i < END_BUCKETS; i++) {
        dispatcher->last_end[i] = change;
    }
    pthread_mutex_unlock(&dispatcher->mutex);
    wake_waiters(dispatcher, awaits_job, job_id);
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
    wake_waiters(dispatcher, is_over, &expiry);
}

void dispatcher_close(struct dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->mutex);
    dispatcher->is_closed = true;
    pthread_mutex_unlock(&dispatcher->mutex);
    wake_waiters(dispatcher, awaits_job, NULL);
    for (size_t kind = 0; kind < THREAD_KIND_COUNT; kind++) {
        task_queue_stop(dispatcher->threads[kind]);
    }
}
