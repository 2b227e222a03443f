/* Starting a thread, and setting its priority. */
#pragma once

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "core/base/error.h"

static inline bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument,
                                struct error *error)
{
    const int code = pthread_create(thread, NULL, run, argument);
    return code == 0 || FAIL_AS(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
}

/* Lets threads that answer requests go before this one, and before those that it starts. On Linux
 * each thread has a nice value of its own. */
static inline void thread_lower_priority(void)
{
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
}
