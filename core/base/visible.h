/* Users' text, made safe to show on one line of a terminal, a log or a document. */
#pragma once

#include "core/base/buffer.h"

/* Appends valid UTF-8 in which control characters, line breaks, marks that reorder text, invalid
 * bytes and the start of a CI runner's command are spelt out, as in "\x1b" and "\u202e". */
void visible_append(struct buffer *out, struct text text);

/* The same as a string in the arena, cut to about `limit` bytes of `string`. NULL when memory is
 * short or `string` is NULL. */
const char *visible_string(struct arena *arena, const char *string, size_t limit);
