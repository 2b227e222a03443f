/* How much of the machine this process may use. A container or a service manager may set limits,
 * on the process's control group or on any group above it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In bytes. */
int64_t machine_memory(void);

/* A CPU quota is rounded up to whole cores. */
size_t machine_core_count(void);
