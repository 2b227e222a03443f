/* Growing text in an arena: `struct buffer out = {.arena = arena}`. A failure sticks, so a writer
 * checks `failed` once at its end. The text is NUL-terminated after any append. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

struct buffer {
    struct arena *arena;
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

void buffer_append(struct buffer *buffer, struct text text);
void buffer_puts(struct buffer *buffer, const char *string);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Standard base64, padded, on one line. */
void buffer_base64(struct buffer *buffer, struct text bytes);

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->data ? buffer->data : "", buffer->size};
}
