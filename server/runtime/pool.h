/* The threads that jobs' parallel loops borrow. All of a process's jobs share one pool. */
#pragma once

#include "core/base/work.h"

/* The cores that this process may run on. */
size_t pool_core_count(void);

/* Starts `lanes` - 1 threads, since a loop's caller is its first lane. NULL on failure. */
struct parallel *pool_create(size_t lanes);

/* Accepts NULL. No loop may be running. */
void pool_destroy(struct parallel *parallel);
