/* How much memory this process may use. */
#pragma once

#include <stdint.h>

#include "core/base/arena.h"

/* In bytes: the machine's, or less where a container or a service manager sets a limit. */
int64_t memory_usable(struct arena *arena);
