/* A parallel loop is posted with a number of places for threads, and its caller starts in place 0
 * at once. Idle threads take the other places if and when they can. When the caller's own share
 * ends, it closes the loop and waits only for the threads that joined. So nested loops and a busy
 * pool cannot deadlock: at worst a loop runs on its caller alone. While the caller waits, it helps
 * with loops nested in its own, and with no others, since those might need a lock that it holds. */
#include "server/runtime/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct pool_loop {
    struct pool_loop *next;
    const struct pool_loop *outer; /* the loop from whose thread it was posted */
    void (*body)(void *data, size_t thread);
    void *data;
    size_t threads;
    size_t taken;
    size_t running;
};

struct pool {
    struct executor executor;
    pthread_mutex_t mutex;
    pthread_cond_t loop_posted;
    pthread_cond_t changed; /* for callers: a thread has ended, or a nested loop was posted */
    struct pool_loop *open_loops;
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

static _Thread_local const struct pool_loop *current_loop;

static void close_loop(struct pool *pool, const struct pool_loop *loop)
{
    for (struct pool_loop **link = &pool->open_loops; *link; link = &(*link)->next) {
        if (*link == loop) {
            *link = loop->next;
            return;
        }
    }
}

static void run_body(const struct pool_loop *loop, size_t thread)
{
    const struct pool_loop *before = current_loop;
    current_loop = loop;
    loop->body(loop->data, thread);
    current_loop = before;
}

/* The mutex is held on entry and on return. */
static void join_loop(struct pool *pool, struct pool_loop *loop)
{
    size_t thread = loop->taken++;
    loop->running++;
    if (loop->taken == loop->threads) {
        close_loop(pool, loop);
    }
    pthread_mutex_unlock(&pool->mutex);
    run_body(loop, thread);
    pthread_mutex_lock(&pool->mutex);
    if (--loop->running == 0) {
        pthread_cond_broadcast(&pool->changed);
    }
}

static void *run_pool_thread(void *data)
{
    struct pool *pool = data;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        if (pool->open_loops) {
            join_loop(pool, pool->open_loops);
        } else {
            pthread_cond_wait(&pool->loop_posted, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

static struct pool_loop *loop_nested_in(const struct pool *pool, const struct pool_loop *own)
{
    for (struct pool_loop *loop = pool->open_loops; loop; loop = loop->next) {
        for (const struct pool_loop *outer = loop->outer; outer; outer = outer->outer) {
            if (outer == own) {
                return loop;
            }
        }
    }
    return NULL;
}

static void run_loop(const struct executor *self, size_t threads,
                     void (*body)(void *data, size_t thread), void *data)
{
    struct pool *pool = (struct pool *)self;
    struct pool_loop loop = {NULL, current_loop, body, data, threads, .taken = 1};
    pthread_mutex_lock(&pool->mutex);
    if (threads > 1) {
        loop.next = pool->open_loops;
        pool->open_loops = &loop;
    }
    pthread_mutex_unlock(&pool->mutex);
    for (size_t thread = 1; thread < threads; thread++) {
        pthread_cond_signal(&pool->loop_posted);
    }
    if (loop.outer) {
        pthread_cond_broadcast(&pool->changed);
    }

    run_body(&loop, 0);

    pthread_mutex_lock(&pool->mutex);
    close_loop(pool, &loop);
    while (loop.running) {
        struct pool_loop *nested = loop_nested_in(pool, &loop);
        if (nested) {
            join_loop(pool, nested);
        } else {
            pthread_cond_wait(&pool->changed, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
}

struct executor *pool_create(size_t threads)
{
    struct pool *pool = calloc(1, sizeof *pool + threads * sizeof *pool->threads);
    if (!pool) {
        return NULL;
    }
    pool->executor = (struct executor){threads, run_loop};
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->loop_posted, NULL);
    pthread_cond_init(&pool->changed, NULL);

    /* Signals belong to the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->thread_count + 1 < threads &&
           pthread_create(&pool->threads[pool->thread_count], NULL, run_pool_thread, pool) == 0) {
        pool->thread_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pool->thread_count + 1 < threads) {
        pool_destroy(&pool->executor);
        return NULL;
    }
    return &pool->executor;
}

void pool_destroy(struct executor *executor)
{
    struct pool *pool = (struct pool *)executor;
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->loop_posted);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->thread_count; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    pthread_cond_destroy(&pool->changed);
    pthread_cond_destroy(&pool->loop_posted);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
