/* Turns Ctrl-C, a CI runner's SIGTERM and the job's timeout into one cancel flag. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* From now on the first such signal only sets the flag. A second one ends the program. */
const atomic_bool *interrupt_watch(void);

void interrupt_after(double seconds);

/* Whether it was interrupt_after() that set the flag. */
bool interrupt_timed_out(void);
