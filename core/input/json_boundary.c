#include "core/input/json_boundary.h"

#include "core/base/cpu.h"
#include "core/input/byte_masks.h"

enum {
    TAIL_BYTES = 16 << 10 /* in which a record nearly always ends */
};

/* Finds a square bracket and its curly twin, which differ in one bit. */
static inline uint64_t mask_of_brackets(const char *block, char brace)
{
    return mask_between(block, brace, brace, '{' ^ '[');
}

struct string_state {
    uint64_t escaped_next; /* 1 if the last block ended in a backslash that escapes */
    uint64_t inside;       /* all ones if it ended inside a string */
};

static inline __attribute__((always_inline)) uint64_t mask_of_strings(struct string_state *strings,
                                                                      const char *block)
{
    uint64_t escaped = strings->escaped_next;
    strings->escaped_next = 0;
    for (uint64_t rest = mask_equal(block, '\\') & ~escaped; rest; rest &= ~escaped) {
        uint64_t backslash = rest & -rest;
        rest ^= backslash;
        escaped |= backslash << 1;
        strings->escaped_next = backslash >> 63;
    }
    uint64_t inside = mask_equal(block, '"') & ~escaped;
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < MASK_BYTES; shift *= 2) {
        inside ^= inside << shift;
    }
    inside ^= strings->inside;
    strings->inside = -(inside >> 63);
    return inside;
}

/* Of the first `skimmed` bytes only the change in depth is wanted, which takes no branches. */
VECTORISED static struct json_boundary find_cut(struct text bytes, ptrdiff_t depth, size_t skimmed)
{
    struct json_boundary cut = {0};
    struct string_state strings = {0};
    const char *list = NULL;
    bool in_list = true;
    for (size_t offset = 0; offset + MASK_BYTES <= bytes.size; offset += MASK_BYTES) {
        const char *block = bytes.data + offset;
        uint64_t outside = ~mask_of_strings(&strings, block);
        uint64_t opening = mask_of_brackets(block, '{');
        uint64_t brackets = (opening | mask_of_brackets(block, '}')) & outside;
        if (offset < skimmed) {
            depth += 2 * __builtin_popcountll(brackets & opening) - __builtin_popcountll(brackets);
            continue;
        }
        for (; brackets; brackets &= brackets - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(brackets);
            bool opens = opening >> bit & 1;
            depth += 2 * opens - 1;
            if (opens & (depth == 0)) {
                list = block + bit;
                in_list = *list == '[';
                continue;
            }
            bool ends_record = (depth == 0) & in_list;
            cut.size = ends_record ? offset + bit + 1 : cut.size;
            cut.list = ends_record ? list : cut.list;
        }
    }
    return cut;
}

struct json_boundary json_boundary_find(struct text bytes, int record_depth, bool resumed)
{
    ptrdiff_t depth = resumed ? 0 : -record_depth; /* 0 between records */
    bool has_one_list = record_depth <= 1;
    struct json_boundary cut = {0};
    if (has_one_list && bytes.size > TAIL_BYTES) {
        cut = find_cut(bytes, depth, bytes.size - TAIL_BYTES);
    }
    return cut.size ? cut : find_cut(bytes, depth, 0);
}
