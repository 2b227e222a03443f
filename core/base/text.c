#include "core/base/text.h"

#include <stdint.h>
#include <stdlib.h>

#include "core/base/cpu.h"

static int fold(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_equal_any_case(struct text a, struct text b)
{
    if (a.size != b.size) {
        return false;
    }
    for (size_t i = 0; i < a.size; i++) {
        if (fold(a.data[i]) != fold(b.data[i])) {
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
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct text text_trim(struct text text)
{
    while (text.size && is_blank(text.data[0])) {
        text.data++;
        text.size--;
    }
    while (text.size && is_blank(text.data[text.size - 1])) {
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

/* Byte-wide tallies keep every vector lane busy; 255 rounds cannot overflow one. */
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
        for (rounds = rounds < ROUNDS ? rounds : ROUNDS; rounds > 0; rounds--, at += WIDTH) {
            for (size_t lane = 0; lane < WIDTH; lane++) {
                tallies[lane] = (unsigned char)(tallies[lane] + (text.data[at + lane] == '\n'));
            }
        }
        for (size_t lane = 0; lane < WIDTH; lane++) {
            count += tallies[lane];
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

enum {
    LONGEST_NAME = 80
};

/* Levenshtein's, ignoring letter case. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b.size; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replaced = diagonal + (fold(a.data[i]) != fold(b.data[j]));
            size_t shifted = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[b.size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    struct text typed = text_of(suggestion->typed);
    suggestion->is_known |= text_is(typed, candidate);
    if (suggestion->is_known || typed.size > LONGEST_NAME || strlen(candidate) > LONGEST_NAME) {
        return;
    }
    /* "recal" is nearest to "family.recall". */
    const char *dot = strchr(suggestion->typed, '.') ? NULL : strchr(candidate, '.');
    size_t distance = edit_distance(typed, text_of(dot ? dot + 1 : candidate));
    bool is_plausible =
        distance <= 1 + typed.size / 3 || (typed.size > 2 && strstr(candidate, suggestion->typed));
    if (is_plausible && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
