#include "core/input/json_boundary.h"

#include "core/base/cpu.h"
#include "core/input/byte_masks.h"

enum {
    TAIL_BYTES = 16 << 10 /* in which a record nearly always ends */
};

/* A bit for each of a block's bytes. A square bracket and its curly twin differ in one bit, so one
 * comparison finds both. */
struct json_masks {
    uint64_t backslashes, quotes, opening, closing;
};

static inline struct json_masks classify(const char *block)
{
    return (struct json_masks){mask_equal(block, '\\'), mask_equal(block, '"'),
                               mask_between(block, '{', '{', '{' ^ '['),
                               mask_between(block, '}', '}', '{' ^ '[')};
}

struct string_state {
    uint64_t escaped_next; /* 1 if the last block ended in a backslash that escapes */
    uint64_t inside;       /* all ones if it ended inside a string */
};

static inline __attribute__((always_inline)) uint64_t mask_of_strings(struct string_state *strings,
                                                                      struct json_masks masks)
{
    uint64_t escaped = strings->escaped_next;
    strings->escaped_next = 0;
    for (uint64_t rest = masks.backslashes & ~escaped; rest; rest &= ~escaped) {
        uint64_t backslash = rest & -rest;
        rest ^= backslash;
        escaped |= backslash << 1;
        strings->escaped_next = backslash >> 63;
    }
    uint64_t inside = masks.quotes & ~escaped;
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < MASK_BYTES; shift *= 2) {
        inside ^= inside << shift;
    }
    inside ^= strings->inside;
    strings->inside = -(inside >> 63);
    return inside;
}

/* Of the first `skimmed` bytes only the change in depth is wanted, which takes no branches. */
static inline __attribute__((always_inline)) struct json_boundary
scan_blocks(struct text bytes, ptrdiff_t depth, size_t skimmed,
            struct json_masks (*masks_of)(const char *block))
{
    struct json_boundary cut = {0};
    struct string_state strings = {0};
    const char *list = NULL;
    bool in_list = true;
    for (size_t offset = 0; offset + MASK_BYTES <= bytes.size; offset += MASK_BYTES) {
        const char *block = bytes.data + offset;
        struct json_masks masks = masks_of(block);
        uint64_t opening = masks.opening;
        uint64_t brackets = (opening | masks.closing) & ~mask_of_strings(&strings, masks);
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

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

AVX2 static inline uint64_t wide_mask(__m256i low, __m256i high, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
           (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
}

AVX2 static inline struct json_masks classify_wide(const char *block)
{
    __m256i low = _mm256_loadu_si256((const void *)block),
            high = _mm256_loadu_si256((const void *)(block + MASK_BYTES / 2));
    __m256i fold = _mm256_set1_epi8('{' ^ '[');
    return (struct json_masks){wide_mask(low, high, '\\'), wide_mask(low, high, '"'),
                               wide_mask(low | fold, high | fold, '{'),
                               wide_mask(low | fold, high | fold, '}')};
}

AVX2 static struct json_boundary find_cut_wide(struct text bytes, ptrdiff_t depth, size_t skimmed)
{
    return scan_blocks(bytes, depth, skimmed, classify_wide);
}
#endif

/* The threads take turns at this, so it bounds how well a parse scales. */
static struct json_boundary find_cut(struct text bytes, ptrdiff_t depth, size_t skimmed)
{
#if defined(__x86_64__)
    if (cpu_has_avx2()) {
        return find_cut_wide(bytes, depth, skimmed);
    }
#endif
    return scan_blocks(bytes, depth, skimmed, classify);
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
