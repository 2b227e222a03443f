#include "core/loaders/table/names.h"

#include <endian.h>
#include <stdlib.h>

enum {
    ESCAPE = NARROW_CODES - 1
};

static inline uint32_t code_of(struct lane_names *lane, struct text cell)
{
    if (cell.size >= sizeof(uint64_t)) {
        return intern_add(&lane->seen, cell);
    }
    uint64_t word;
    memcpy(&word, cell.data, sizeof word);
    uint64_t end_mark = UINT64_C(1) << 8 * cell.size;
    word = (le64toh(word) & (end_mark - 1)) | end_mark;
    size_t slot = (word * UINT64_C(0x9e3779b97f4a7c15) >> 48) % NAME_CACHE_SLOTS;
    if (lane->cached_texts[slot] != word) {
        lane->cached_codes[slot] = intern_add(&lane->seen, cell);
        lane->cached_texts[slot] = word;
    }
    return lane->cached_codes[slot];
}

bool names_code(struct lane_names *lane, const struct text *cells, size_t count,
                struct code_slots slots, size_t first)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t code = code_of(lane, cells[i]);
        if (code >= ESCAPE) {
            if (code == INTERN_NONE) {
                return false;
            }
            slots.wide[first + i] = code;
            code = ESCAPE;
        }
        slots.narrow[first + i] = (uint8_t)code;
    }
    return true;
}

struct entry {
    struct text text;
    uint32_t *common;
};

static int compare_entries(const void *a, const void *b)
{
    return text_compare(((const struct entry *)a)->text, ((const struct entry *)b)->text);
}

bool names_merge(struct arena *arena, struct lane_names *const *lanes, size_t lane_count,
                 bool sorted, const struct text **names, size_t *name_count)
{
    size_t total = 0;
    for (size_t lane = 0; lane < lane_count; lane++) {
        total += lanes[lane] ? lanes[lane]->seen.count : 0;
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, total);
    struct text *merged = ARENA_NEW(arena, struct text, total);
    if (!entries || !merged) {
        return false;
    }
    struct entry *next = entries;
    for (size_t lane = 0; lane < lane_count; lane++) {
        struct lane_names *own = lanes[lane];
        if (own && !(own->common = ARENA_NEW(own->seen.arena, uint32_t, own->seen.count))) {
            return false;
        }
        for (size_t code = 0; own && code < own->seen.count; code++) {
            *next++ = (struct entry){own->seen.texts[code], &own->common[code]};
        }
    }
    if (sorted) {
        qsort(entries, total, sizeof *entries, compare_entries);
    }
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        if (!count || !sorted || !text_equal(merged[count - 1], entries[i].text)) {
            merged[count++] = entries[i].text;
        }
        *entries[i].common = (uint32_t)count - 1;
    }
    arena_release(arena, entries, total * sizeof *entries);
    *names = merged;
    *name_count = count;
    return true;
}

void names_recode(const struct lane_names *lane, size_t name_count, struct code_slots slots,
                  size_t first, size_t count)
{
    const uint32_t *common = lane->common;
    if (name_count <= NARROW_CODES) {
        for (size_t slot = first; slot < first + count; slot++) {
            slots.narrow[slot] = (uint8_t)common[slots.narrow[slot]];
        }
        return;
    }
    for (size_t slot = first; slot < first + count; slot++) {
        uint8_t narrow = slots.narrow[slot];
        slots.wide[slot] = common[narrow == ESCAPE ? slots.wide[slot] : narrow];
    }
}
