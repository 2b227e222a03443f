/* Users' text, made safe to show on one line of a terminal, a log or a document. */
#pragma once

#include "core/base/buffer.h"

/* The same as a string in the arena, cut to about `limit` bytes of `string`. NULL when memory is
 * short or `string` is NULL. */
const char *visible_string(struct arena *arena, const char *string, size_t limit);
