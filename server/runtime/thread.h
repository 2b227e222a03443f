/* Starting a thread, with a failure explained. */
#pragma once

#include <pthread.h>
#include <string.h>

#include "core/base/error.h"

static inline bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument,
                                struct error *error)
{
    const int code = pthread_create(thread, NULL, run, argument);
    return code == 0 || FAIL_AS(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
}
