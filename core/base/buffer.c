#include "core/base/buffer.h"

#include <gnutls/gnutls.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

static bool make_room(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->size + more + 1;
    needed = MAX(128, needed);
    buffer->failed =
        buffer->failed || !ARRAY_RESERVE(buffer->arena, buffer->data, buffer->capacity, needed);
    return !buffer->failed;
}

void buffer_append(struct buffer *buffer, struct text text)
{
    if (!make_room(buffer, text.size)) {
        return;
    }
    if (text.size) {
        memcpy(buffer->data + buffer->size, text.data, text.size);
    }
    buffer->size += text.size;
    buffer->data[buffer->size] = '\0';
}

void buffer_puts(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, text_of(string));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t size = 0; make_room(buffer, size);) {
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        buffer->failed = length < 0;
        size = length < 0 ? 0 : (size_t)length;
        if (size < room) {
            buffer->size += size;
            return;
        }
    }
}

void buffer_base64(struct buffer *buffer, struct text bytes)
{
    const gnutls_datum_t raw = {(unsigned char *)bytes.data, (unsigned)bytes.size};
    gnutls_datum_t encoded;
    if (raw.size != bytes.size || gnutls_base64_encode2(&raw, &encoded) != GNUTLS_E_SUCCESS) {
        buffer->failed = true;
        return;
    }
    buffer_append(buffer, (struct text){(const char *)encoded.data, encoded.size});
    gnutls_free(encoded.data);
}
