/* Users' text, made safe to show on one line of a terminal, a log or a document. */
#pragma once

#include "core/base/buffer.h"

/* Valid UTF-8 in the arena, with whatever could mislead a terminal or a CI runner spelt out, as in
 * "\x1b". It is cut to about `limit` bytes of `string`. NULL when memory is short or `string` is
 * NULL. */
const char *visible_string(struct arena *arena, const char *string, size_t limit);
