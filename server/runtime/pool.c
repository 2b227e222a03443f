/* A loop is posted as an offer with a number of free lanes, and its caller starts on lane 0 at
 * once. Idle threads take the other lanes if and when they can. When the caller's own lane ends it
 * withdraws the offer and waits only for lanes that were taken, so nested loops and busy pools
 * cannot deadlock: at worst a loop runs on its caller alone. While it waits it helps with loops
 * nested in its own, and with no others, since those might need a lock that it holds. */
#include "server/runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

struct offer {
    struct offer *next;
    const struct offer *outer; /* the loop from whose lane it was posted */
    void (*body)(void *data, size_t lane);
    void *data;
    size_t lanes;
    size_t taken;
    size_t running;
};

struct pool {
    struct parallel parallel;
    pthread_mutex_t mutex;
    pthread_cond_t offered;
    pthread_cond_t changed; /* for callers: a lane has ended, or a nested loop was posted */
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

static void run_lane(const struct offer *offer, size_t lane)
{
    const struct offer *before = current_offer;
    current_offer = offer;
    offer->body(offer->data, lane);
    current_offer = before;
}

/* The mutex is held on entry and on return. */
static void take_lane(struct pool *pool, struct offer *offer)
{
    size_t lane = offer->taken++;
    offer->running++;
    if (offer->taken == offer->lanes) {
        withdraw(pool, offer);
    }
    pthread_mutex_unlock(&pool->mutex);
    run_lane(offer, lane);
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
            take_lane(pool, pool->offers);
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

static void run_loop(const struct parallel *self, size_t lanes,
                     void (*body)(void *data, size_t lane), void *data)
{
    struct pool *pool = (struct pool *)self;
    struct offer offer = {NULL, current_offer, body, data, lanes, .taken = 1};
    pthread_mutex_lock(&pool->mutex);
    if (lanes > 1) {
        offer.next = pool->offers;
        pool->offers = &offer;
    }
    pthread_mutex_unlock(&pool->mutex);
    for (size_t lane = 1; lane < lanes; lane++) {
        pthread_cond_signal(&pool->offered);
    }
    if (offer.outer) {
        pthread_cond_broadcast(&pool->changed);
    }

    run_lane(&offer, 0);

    pthread_mutex_lock(&pool->mutex);
    withdraw(pool, &offer);
    while (offer.running) {
        struct offer *nested = offer_nested_in(pool, &offer);
        if (nested) {
            take_lane(pool, nested);
        } else {
            pthread_cond_wait(&pool->changed, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
}

struct parallel *pool_create(size_t lanes)
{
    struct pool *pool = calloc(1, sizeof *pool + lanes * sizeof *pool->threads);
    if (!pool) {
        return NULL;
    }
    pool->parallel = (struct parallel){lanes, run_loop};
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->offered, NULL);
    pthread_cond_init(&pool->changed, NULL);

    /* Signals belong to the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->thread_count + 1 < lanes &&
           pthread_create(&pool->threads[pool->thread_count], NULL, lend_thread, pool) == 0) {
        pool->thread_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pool->thread_count + 1 < lanes) {
        pool_destroy(&pool->parallel);
        return NULL;
    }
    return &pool->parallel;
}

void pool_destroy(struct parallel *parallel)
{
    struct pool *pool = (struct pool *)parallel;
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
