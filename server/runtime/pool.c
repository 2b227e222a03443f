/* A loop is posted as an offer with a number of free threads, and its caller starts on thread 0 at
 * once. Idle threads take the other threads if and when they can. When the caller's own thread ends
 * it withdraws the offer and waits only for threads that were taken, so nested loops and busy pools
 * cannot deadlock: at worst a loop runs on its caller alone. While it waits it helps with loops
 * nested in its own, and with no others, since those might need a lock that it holds. */
#include "server/runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

struct offer {
    struct offer *next;
    const struct offer *outer; /* the loop from whose thread it was posted */
    void (*body)(void *data, size_t thread);
    void *data;
    size_t threads;
    size_t taken;
    size_t running;
};

struct pool {
    struct executor executor;
    pthread_mutex_t mutex;
    pthread_cond_t offered;
    pthread_cond_t changed; /* for callers: a thread has ended, or a nested loop was posted */
    struct offer *offers;
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

static _Thread_local const struct offer *current_offer;

size_t pool_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void withdraw(struct pool *pool, const struct offer *offer)
{
    for (struct offer **link = &pool->offers; *link; link = &(*link)->next) {
        if (*link == offer) {
            *link = offer->next;
            return;
        }
    }
}

static void run_thread(const struct offer *offer, size_t thread)
{
    const struct offer *before = current_offer;
    current_offer = offer;
    offer->body(offer->data, thread);
    current_offer = before;
}

/* The mutex is held on entry and on return. */
static void take_thread(struct pool *pool, struct offer *offer)
{
    size_t thread = offer->taken++;
    offer->running++;
    if (offer->taken == offer->threads) {
        withdraw(pool, offer);
    }
    pthread_mutex_unlock(&pool->mutex);
    run_thread(offer, thread);
    pthread_mutex_lock(&pool->mutex);
    if (--offer->running == 0) {
        pthread_cond_broadcast(&pool->changed);
    }
}

static void *lend_thread(void *data)
{
    struct pool *pool = data;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        if (pool->offers) {
            take_thread(pool, pool->offers);
        } else {
            pthread_cond_wait(&pool->offered, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

static struct offer *offer_nested_in(const struct pool *pool, const struct offer *own)
{
    for (struct offer *offer = pool->offers; offer; offer = offer->next) {
        for (const struct offer *outer = offer->outer; outer; outer = outer->outer) {
            if (outer == own) {
                return offer;
            }
        }
    }
    return NULL;
}

static void run_loop(const struct executor *self, size_t threads,
                     void (*body)(void *data, size_t thread), void *data)
{
    struct pool *pool = (struct pool *)self;
    struct offer offer = {NULL, current_offer, body, data, threads, .taken = 1};
    pthread_mutex_lock(&pool->mutex);
    if (threads > 1) {
        offer.next = pool->offers;
        pool->offers = &offer;
    }
    pthread_mutex_unlock(&pool->mutex);
    for (size_t thread = 1; thread < threads; thread++) {
        pthread_cond_signal(&pool->offered);
    }
    if (offer.outer) {
        pthread_cond_broadcast(&pool->changed);
    }

    run_thread(&offer, 0);

    pthread_mutex_lock(&pool->mutex);
    withdraw(pool, &offer);
    while (offer.running) {
        struct offer *nested = offer_nested_in(pool, &offer);
        if (nested) {
            take_thread(pool, nested);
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
    pthread_cond_init(&pool->offered, NULL);
    pthread_cond_init(&pool->changed, NULL);

    /* Signals belong to the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->thread_count + 1 < threads &&
           pthread_create(&pool->threads[pool->thread_count], NULL, lend_thread, pool) == 0) {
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
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->thread_count; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    pthread_cond_destroy(&pool->changed);
    pthread_cond_destroy(&pool->offered);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
