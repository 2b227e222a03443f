/* What any step of a job may use: memory, threads to run on, the cancel flag and a place to warn.
 * It is a plain value: copy it to swap in a scratch arena. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "core/base/arena.h"
#include "core/base/error.h"

/* The host's threads. run() calls body(data, 0) on the calling thread, and body(data, thread) with
 * threads 1, 2 ... below `threads` on any threads that are free; it returns when all have returned.
 */
struct executor {
    size_t threads;
    void (*run)(const struct executor *self, size_t threads,
                void (*body)(void *data, size_t thread), void *data);
};

enum warning_code {
#define WARNING(name, code, effect, meaning, remedy) WARNING_##name,
#include "core/base/warnings.def"
#undef WARNING
    WARNING_CODE_COUNT
};

struct warnings;

struct context {
    struct arena *arena;
    const struct executor *executor; /* NULL: one thread */
    const atomic_bool *cancelled;    /* may be NULL */
    struct warnings *warnings;       /* NULL where warnings would only repeat, as in a resample */
    const char *warning_prefix;      /* such as "variant fog-3", or NULL */
};

size_t context_thread_count(const struct context *context);

/* False, with ERROR_CANCELLED, once the job should stop. Long loops ask between batches. */
bool context_may_continue(const struct context *context, struct error *error);

/* No two tasks of one loop run at once with the same thread, which is below context_thread_count().
 */
typedef bool (*parallel_task)(void *data, size_t index, size_t thread, struct error *error);

/* Runs task for each index below `count`, started in order, and checks for cancellation between
 * them. The error is that of the lowest index that failed. Loops may nest. */
bool parallel_for(const struct context *context, size_t count, parallel_task task, void *data,
                  struct error *error);

/* The items from `first` to before `end`: the `index`th such range of a loop. */
struct index_range {
    size_t index;
    size_t first;
    size_t end;
};

typedef bool (*parallel_range_task)(void *data, struct index_range range, size_t thread,
                                    struct error *error);

static inline size_t index_range_count(size_t count, size_t range_size)
{
    return (count + range_size - 1) / range_size;
}

/* parallel_for() for items too light to be a task each. The ranges do not depend on the threads. */
bool parallel_for_ranges(const struct context *context, size_t count, size_t range_size,
                         parallel_range_task task, void *data, struct error *error);

/* A copy of `context` with a scratch arena, which the caller may destroy when done. */
bool context_with_scratch(const struct context *context, struct context *scratch,
                          struct error *error);

/* Adds a warning to the run, once. Its row in warnings.def says whether it blocks checks. Safe from
 * any thread. */
void context_warn(const struct context *context, enum warning_code code, const char *format, ...)
    PRINTF_LIKE(3);
