/* The thread pool that runs jobs' parallel loops. All of a process's jobs share one pool. */
#pragma once

#include "core/base/context.h"

/* Starts `threads` - 1 threads, since a loop's caller is its first thread. NULL on failure. */
struct executor *pool_create(size_t threads);

/* Accepts NULL. No loop may be running. */
void pool_destroy(struct executor *executor);
