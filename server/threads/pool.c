/* A loop is posted as an offer with a number of free lanes, and its caller starts on lane 0 at
 * once. Idle threads take the other lanes if and when they can. When the caller's own lane ends it
 * withdraws the offer and waits only for lanes that were taken, so nested loops and busy pools
 * cannot deadlock: at worst a loop runs on its caller alone. */
#include "server/threads/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

struct offer {
    struct offer *next;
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
    pthread_cond_t lane_ended;
    struct offer *offers;
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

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

static void *lend_thread(void *data)
{
    struct pool *pool = data;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        struct offer *offer = pool->offers;
        if (!offer) {
            pthread_cond_wait(&pool->offered, &pool->mutex);
            continue;
        }
        size_t lane = offer->taken++;
        offer->running++;
        if (offer->taken == offer->lanes) {
            withdraw(pool, offer);
        }
        pthread_mutex_unlock(&pool->mutex);
        offer->body(offer->data, lane);
        pthread_mutex_lock(&pool->mutex);
        if (--offer->running == 0) {
            pthread_cond_broadcast(&pool->lane_ended);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

static void run_loop(const struct parallel *self, size_t lanes,
                     void (*body)(void *data, size_t lane), void *data)
{
    struct pool *pool = (struct pool *)self;
    struct offer offer = {.body = body, .data = data, .lanes = lanes, .taken = 1};
    pthread_mutex_lock(&pool->mutex);
    if (lanes > 1) {
        offer.next = pool->offers;
        pool->offers = &offer;
    }
    pthread_mutex_unlock(&pool->mutex);
    for (size_t lane = 1; lane < lanes; lane++) {
        pthread_cond_signal(&pool->offered);
    }

    body(data, 0);

    pthread_mutex_lock(&pool->mutex);
    withdraw(pool, &offer);
    while (offer.running) {
        pthread_cond_wait(&pool->lane_ended, &pool->mutex);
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
    pthread_cond_init(&pool->lane_ended, NULL);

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
    pthread_cond_destroy(&pool->lane_ended);
    pthread_cond_destroy(&pool->offered);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
