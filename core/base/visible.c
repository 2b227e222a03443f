#include "core/base/visible.h"

#include <stdint.h>

static bool is_hidden(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

/* CI runners obey a log line that starts with "::", or that holds "##[" or "##vso[". */
static bool starts_runner_command(struct text rest, bool starts_line)
{
    if (rest.data[0] == ':') {
        return starts_line && text_starts_with(rest, "::");
    }
    return rest.data[0] == '#' &&
           (text_starts_with(rest, "##[") || text_starts_with(rest, "##vso["));
}

static void append_valid(struct buffer *out, struct text text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    bool starts_line = true;
    for (size_t at = 0; at < text.size;) {
        size_t length = 1U + (bytes[at] >= 0xc0) + (bytes[at] >= 0xe0) + (bytes[at] >= 0xf0);
        uint32_t code = length == 1 ? bytes[at] : bytes[at] & (0x7fU >> length);
        for (size_t i = 1; i < length; i++) {
            code = code << 6 | (bytes[at + i] & 0x3fU);
        }
        if (is_hidden(code) ||
            starts_runner_command((struct text){text.data + at, text.size - at}, starts_line)) {
            buffer_printf(out, code < 0x80 ? "\\x%02x" : "\\u%04x", code);
        } else {
            buffer_append(out, (struct text){text.data + at, length});
        }
        starts_line &= code == ' ';
        at += length;
    }
}

/* Appends valid UTF-8 in which control characters, line breaks, marks that reorder text, invalid
 * bytes and the start of a CI runner's command are spelt out, as in "\x1b" and "\u202e". */
static void visible_append(struct buffer *out, struct text text)
{
    while (text.size > 0) {
        size_t used = text_utf8_prefix(text);
        append_valid(out, (struct text){text.data, used});
        if (used < text.size) {
            buffer_printf(out, "\\x%02x", (unsigned char)text.data[used++]);
        }
        text = (struct text){text.data + used, text.size - used};
    }
}

const char *visible_string(struct arena *arena, const char *string, size_t limit)
{
    if (!string) {
        return NULL;
    }
    size_t size = strnlen(string, limit);
    while (size > 0 && ((unsigned char)string[size] & 0xc0) == 0x80) {
        size--;
    }
    struct buffer out = {.arena = arena};
    visible_append(&out, (struct text){string, size});
    buffer_puts(&out, string[size] ? "..." : "");
    return out.failed ? NULL : buffer_text(&out).data;
}
