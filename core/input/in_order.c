#include "core/input/in_order.h"

#include <sched.h>

/* False if an earlier task failed. */
static bool turns_wait(struct turns *turns, size_t index)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && !turns_is_due(turns, index); i++) {
        sched_yield();
    }
    pthread_mutex_lock(&turns->mutex);
    while (!turns_is_due(turns, index)) {
        pthread_cond_wait(&turns->passed, &turns->mutex);
    }
    bool failed = turns->failed;
    pthread_mutex_unlock(&turns->mutex);
    return !failed;
}

static void turns_end(struct turns *turns, bool succeeded)
{
    pthread_mutex_lock(&turns->mutex);
    turns->failed |= !succeeded;
    turns->next++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->mutex);
}

bool turns_append(struct turns *turns, size_t index, bool succeeded, append_task append, void *data,
                  size_t thread, struct error *error)
{
    if (turns_wait(turns, index) && succeeded) {
        succeeded = append(data, thread, error);
    }
    turns_end(turns, succeeded);
    return succeeded;
}

struct ordered_loop {
    const struct context *context;
    parallel_task task;
    append_task append;
    void *data;
    struct turns turns;
};

static bool run_and_append(void *data, size_t index, size_t thread, struct error *error)
{
    struct ordered_loop *loop = data;
    bool succeeded =
        context_may_continue(loop->context, error) && loop->task(loop->data, index, thread, error);
    return turns_append(&loop->turns, index, succeeded, loop->append, loop->data, thread, error);
}

bool parallel_for_in_order(const struct context *context, size_t count, parallel_task task,
                           append_task append, void *data, struct error *error)
{
    if (!append) {
        return parallel_for(context, count, task, data, error);
    }
    /* A task that parallel_for() skipped on cancellation would never end its turn. */
    struct context uncancelled = *context;
    uncancelled.cancelled = NULL;
    struct ordered_loop loop = {context, task, append, data, TURNS_START};
    return parallel_for(&uncancelled, count, run_and_append, &loop, error);
}
