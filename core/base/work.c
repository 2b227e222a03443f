#include "core/base/work.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>

#include "core/base/warnings.h"

size_t work_lanes(const struct work *work)
{
    return work->parallel ? work->parallel->lanes : 1;
}

bool work_continues(const struct work *work, struct error *error)
{
    if (work->cancelled && atomic_load_explicit(work->cancelled, memory_order_relaxed)) {
        return FAIL_AS(error, ERROR_CANCELLED, "the job was stopped");
    }
    return true;
}

struct loop {
    const struct work *work;
    size_t count;
    work_task task;
    void *data;
    atomic_size_t next;
    pthread_mutex_t mutex;
    size_t failed_index;
    struct error *error;
};

static void run_lane(void *data, size_t lane)
{
    struct loop *loop = data;
    struct error error;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (work_continues(loop->work, &error) && loop->task(loop->data, index, lane, &error)) {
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

bool work_each(const struct work *work, size_t count, work_task task, void *data,
               struct error *error)
{
    struct loop loop = {work, count, task, data, 0, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, error};
    size_t lanes = MIN(count, work_lanes(work));
    if (lanes > 1) {
        work->parallel->run(work->parallel, lanes, run_lane, &loop);
    } else {
        run_lane(&loop, 0);
    }
    pthread_mutex_destroy(&loop.mutex);
    return loop.failed_index == SIZE_MAX;
}

struct range_loop {
    size_t count;
    size_t range_size;
    work_range_task task;
    void *data;
};

static bool run_range(void *data, size_t index, size_t lane, struct error *error)
{
    const struct range_loop *loop = data;
    size_t first = index * loop->range_size;
    size_t end = MIN(first + loop->range_size, loop->count);
    return loop->task(loop->data, (struct work_range){index, first, end}, lane, error);
}

bool work_each_range(const struct work *work, size_t count, size_t range_size, work_range_task task,
                     void *data, struct error *error)
{
    struct range_loop loop = {count, range_size, task, data};
    return work_each(work, work_range_count(count, range_size), run_range, &loop, error);
}

bool work_scratch(const struct work *work, struct work *scratch, struct error *error)
{
    *scratch = *work;
    scratch->arena = arena_scratch(work->arena);
    return scratch->arena || FAIL_MEMORY(error);
}

void work_warn(const struct work *work, const char *code, const char *format, ...)
{
    if (!work->warnings) {
        return;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings_add(work->warnings, code, work->warning_prefix, message);
}
