#include "server/runtime/ticker.h"

#include <stdlib.h>

#include "server/runtime/clock.h"
#include "server/runtime/thread.h"

struct ticker {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stop_asked;
    bool stopping;
    int64_t pause;
    void (*tick)(void *data);
    void *data;
};

/* False once the ticker should stop. */
static bool pause_between_calls(struct ticker *ticker)
{
    const int64_t deadline = clock_steady() + ticker->pause;
    pthread_mutex_lock(&ticker->mutex);
    while (!ticker->stopping && clock_wait_until(&ticker->stop_asked, &ticker->mutex, deadline)) {
    }
    const bool continues = !ticker->stopping;
    pthread_mutex_unlock(&ticker->mutex);
    return continues;
}

static void *run(void *argument)
{
    struct ticker *ticker = argument;
    do {
        ticker->tick(ticker->data);
    } while (pause_between_calls(ticker));
    return NULL;
}

struct ticker *ticker_start(int64_t pause, void (*tick)(void *data), void *data,
                            struct error *error)
{
    struct ticker *ticker = malloc(sizeof *ticker);
    if (!ticker) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *ticker = (struct ticker){.mutex = PTHREAD_MUTEX_INITIALIZER,
                              .stop_asked = PTHREAD_COND_INITIALIZER,
                              .pause = pause,
                              .tick = tick,
                              .data = data};
    if (!thread_start(&ticker->thread, run, ticker, error)) {
        free(ticker);
        return NULL;
    }
    return ticker;
}

void ticker_stop(struct ticker *ticker)
{
    if (!ticker) {
        return;
    }
    pthread_mutex_lock(&ticker->mutex);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->stop_asked);
    pthread_mutex_unlock(&ticker->mutex);
    pthread_join(ticker->thread, NULL);
    free(ticker);
}
