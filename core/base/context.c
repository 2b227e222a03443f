#include "core/base/context.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>

#include "core/base/warnings.h"

size_t context_thread_count(const struct context *context)
{
    return context->executor ? context->executor->threads : 1;
}

bool context_may_continue(const struct context *context, struct error *error)
{
    if (context->cancelled && atomic_load_explicit(context->cancelled, memory_order_relaxed)) {
        return FAIL_AS(error, ERROR_CANCELLED, "the job was stopped");
    }
    return true;
}

struct parallel_loop {
    const struct context *context;
    size_t count;
    parallel_task task;
    void *data;
    atomic_size_t next;
    pthread_mutex_t mutex;
    size_t failed_index;
    struct error *error;
};

static void run_thread(void *data, size_t thread)
{
    struct parallel_loop *loop = data;
    struct error error;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (context_may_continue(loop->context, &error) &&
            loop->task(loop->data, index, thread, &error)) {
            continue;
        }
        /* Every lower index has already been started, so the lowest failure will be seen. */
        atomic_store(&loop->next, loop->count);
        pthread_mutex_lock(&loop->mutex);
        if (index < loop->failed_index) {
            loop->failed_index = index;
            error_set(loop->error, error.kind, "%s", error.message);
        }
        pthread_mutex_unlock(&loop->mutex);
    }
}

bool parallel_for(const struct context *context, size_t count, parallel_task task, void *data,
                  struct error *error)
{
    struct parallel_loop loop = {context,  count, task, data, 0, PTHREAD_MUTEX_INITIALIZER,
                                 SIZE_MAX, error};
    size_t threads = MIN(count, context_thread_count(context));
    if (threads > 1) {
        context->executor->run(context->executor, threads, run_thread, &loop);
    } else {
        run_thread(&loop, 0);
    }
    pthread_mutex_destroy(&loop.mutex);
    return loop.failed_index == SIZE_MAX;
}

struct range_loop {
    size_t count;
    size_t range_size;
    parallel_range_task task;
    void *data;
};

static bool run_range(void *data, size_t index, size_t thread, struct error *error)
{
    const struct range_loop *loop = data;
    size_t first = index * loop->range_size;
    size_t end = MIN(first + loop->range_size, loop->count);
    return loop->task(loop->data, (struct index_range){index, first, end}, thread, error);
}

bool parallel_for_ranges(const struct context *context, size_t count, size_t range_size,
                         parallel_range_task task, void *data, struct error *error)
{
    struct range_loop loop = {count, range_size, task, data};
    return parallel_for(context, index_range_count(count, range_size), run_range, &loop, error);
}

bool context_with_scratch(const struct context *context, struct context *scratch,
                          struct error *error)
{
    *scratch = *context;
    scratch->arena = arena_scratch(context->arena);
    return scratch->arena || FAIL_MEMORY(error);
}

void context_warn(const struct context *context, enum warning_code code, const char *format, ...)
{
    if (!context->warnings) {
        return;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings_add(context->warnings, code, context->warning_prefix, message);
}
