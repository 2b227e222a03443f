#include "core/base/text.h"

#include <stdint.h>
#include <sys/param.h>

#include "core/base/cpu.h"

bool text_equal_any_case(struct text a, struct text b)
{
    if (a.size != b.size) {
        return false;
    }
    for (size_t i = 0; i < a.size; i++) {
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i])) {
            return false;
        }
    }
    return true;
}

bool text_starts_with(struct text text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && text_is((struct text){text.data, size}, prefix);
}

bool text_ends_with_any_case(struct text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size &&
           text_equal_any_case((struct text){text.data + text.size - size, size}, text_of(suffix));
}

int text_compare(struct text a, struct text b)
{
    size_t common = MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

int text_compare_items(const void *a, const void *b)
{
    return text_compare(*(const struct text *)a, *(const struct text *)b);
}

struct text text_trim(struct text text)
{
    while (text.size && ascii_is_blank(text.data[0])) {
        text.data++;
        text.size--;
    }
    while (text.size && ascii_is_blank(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

struct text text_file_name(struct text path)
{
    for (size_t i = path.size; i > 0; i--) {
        if (path.data[i - 1] == '/' || path.data[i - 1] == '\\') {
            return (struct text){path.data + i, path.size - i};
        }
    }
    return path;
}

struct text text_file_stem(struct text path)
{
    struct text name = text_file_name(path);
    const char *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    return dot && dot > name.data ? text_between(name.data, dot) : name;
}

/* The length of the multi-byte sequence at `bytes` (RFC 3629), or 0 if it is not one. */
static size_t sequence_length(const unsigned char *bytes, size_t available)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > available) {
        return 0;
    }
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least[length] || point > 0x10ffff || is_surrogate ? 0 : length;
}

size_t text_utf8_prefix(struct text text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t at = 0;
    while (at < text.size) {
        size_t length = bytes[at] < 0x80 ? 1 : sequence_length(bytes + at, text.size - at);
        if (!length) {
            break;
        }
        at += length;
    }
    return at;
}

/* Byte-wide counters fill every vector lane; 255 rounds cannot overflow one. */
VECTORISED size_t text_count_newlines(struct text text)
{
    enum {
        WIDTH = 64,
        ROUNDS = 255
    };
    size_t count = 0;
    size_t at = 0;
    while (text.size - at >= WIDTH) {
        unsigned char tallies[WIDTH] = {0};
        size_t rounds = (text.size - at) / WIDTH;
        for (rounds = MIN(rounds, ROUNDS); rounds > 0; rounds--, at += WIDTH) {
            for (size_t thread = 0; thread < WIDTH; thread++) {
                tallies[thread] =
                    (unsigned char)(tallies[thread] + (text.data[at + thread] == '\n'));
            }
        }
        for (size_t thread = 0; thread < WIDTH; thread++) {
            count += tallies[thread];
        }
    }
    for (; at < text.size; at++) {
        count += text.data[at] == '\n';
    }
    return count;
}

struct text text_copy(struct arena *arena, struct text text)
{
    char *copy = arena_alloc(arena, text.size + 1, 1);
    if (copy && text.size) {
        memcpy(copy, text.data, text.size);
    }
    return (struct text){copy, copy ? text.size : 0};
}
