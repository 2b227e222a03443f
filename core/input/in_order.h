/* Puts the output of parallel tasks in file order. Each thread parses into buffers of its own, then
 * waits for its turn and appends them to the shared result, which can then be a plain growing
 * array. Readers get this through the `append` of a chunk parser, a record reader or a file reader.
 */
#pragma once

#include <pthread.h>

#include "core/base/context.h"

/* Moves what this thread's last task produced to the result. Calls come one at a time, in the order
 * of the tasks, and stop after the first failure. */
typedef bool (*append_task)(void *data, size_t thread, struct error *error);

/* parallel_for(), with `append` (unless it is NULL) after each task. */
bool parallel_for_in_order(const struct context *context, size_t count, parallel_task task,
                           append_task append, void *data, struct error *error);

/* For loops that number their tasks themselves, from 0. Start with TURNS_START. */
struct turns {
    pthread_mutex_t mutex;
    pthread_cond_t passed;
    atomic_size_t next;
    bool failed;
};
#define TURNS_START                                                                                \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER, .passed = PTHREAD_COND_INITIALIZER                     \
    }

/* Waits until every earlier task has had its turn, and then calls `append` unless this task or one
 * of those failed. Every task must call it once. Returns whether this task succeeded. */
bool turns_append(struct turns *turns, size_t index, bool succeeded, append_task append, void *data,
                  size_t thread, struct error *error);

/* Whether turns_append() would not have to wait, so that a long task can append early. */
static inline bool turns_is_due(struct turns *turns, size_t index)
{
    return atomic_load(&turns->next) == index;
}

/* Waking a sleeping thread takes about as long as a turn, so threads first yield this often. */
enum {
    YIELDS_BEFORE_SLEEP = 500
};
