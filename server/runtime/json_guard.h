/* jansson leaves a key or an item out, silently, when it cannot allocate. A document built while
 * the count of failures moved may therefore lack a check or a verdict, and must be thrown away. */
#pragma once

#include <stddef.h>

/* Call once, before any thread starts. */
void json_guard_install(void);

/* The count is the whole process's, since a job builds JSON on several threads. */
size_t json_guard_failures(void);
