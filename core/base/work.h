/* What any step of a job is lent: memory, lanes to run on, the cancel flag and a place to warn.
 * It is a plain value: copy it to swap in a scratch arena. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "core/base/arena.h"
#include "core/base/error.h"

/* The host's threads. run() calls body(data, 0) on the calling thread, and body(data, lane) with
 * lanes 1, 2 ... below `lanes` on any threads that are free; it returns when all have returned. */
struct parallel {
    size_t lanes;
    void (*run)(const struct parallel *self, size_t lanes, void (*body)(void *data, size_t lane),
                void *data);
};

struct warnings;

struct work {
    struct arena *arena;
    const struct parallel *parallel; /* NULL: one lane */
    const atomic_bool *cancelled;    /* may be NULL */
    struct warnings *warnings;       /* NULL where warnings would only repeat, as in a resample */
    const char *warning_prefix;      /* such as "variant fog-3", or NULL */
};

size_t work_lanes(const struct work *work);

/* False, with ERROR_CANCELLED, once the job should stop. Long loops ask between batches. */
bool work_continues(const struct work *work, struct error *error);

/* No two tasks of one loop run at once with the same lane, which is below work_lanes(). */
typedef bool (*work_task)(void *data, size_t index, size_t lane, struct error *error);

/* Runs task for each index below `count`, started in order, and checks for cancellation between
 * them. The error is that of the lowest index that failed. Loops may nest. */
bool work_each(const struct work *work, size_t count, work_task task, void *data,
               struct error *error);

/* The items from `first` to before `end`: the `index`th such range of a loop. */
struct work_range {
    size_t index;
    size_t first;
    size_t end;
};

typedef bool (*work_range_task)(void *data, struct work_range range, size_t lane,
                                struct error *error);

static inline size_t work_range_count(size_t count, size_t range_size)
{
    return (count + range_size - 1) / range_size;
}

/* work_each() for items too light to be a task each. The ranges do not depend on the lanes. */
bool work_each_range(const struct work *work, size_t count, size_t range_size, work_range_task task,
                     void *data, struct error *error);

/* A copy of `work` with a scratch arena, which the caller may destroy when done. */
bool work_scratch(const struct work *work, struct work *scratch, struct error *error);

/* Adds a warning to the run, once. `code` is a snake_case literal. Safe from any lane. */
void work_warn(const struct work *work, const char *code, const char *format, ...) PRINTF_LIKE(3);
