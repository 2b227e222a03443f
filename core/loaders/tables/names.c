#include "core/loaders/tables/names.h"

#include <endian.h>
#include <stdlib.h>

enum {
    ESCAPE = NARROW_CODES - 1,
    SHORT_BYTES = 16,
    FIRST_SHORT_SLOTS = 256,
    MOST_SHORT_SLOTS = 1 << 17 /* a larger table would miss the cache as `seen` does */
};

/* A text of up to SHORT_BYTES as integers, which compare without following a pointer. */
struct short_name {
    uint64_t head, tail; /* its first and last eight bytes, which may overlap */
    uint32_t size;
    uint32_t code_plus_one; /* 0 in an empty slot */
};

static inline struct short_name short_name_of(struct text cell)
{
    uint64_t head;
    uint64_t tail;
    bool fills_word = cell.size >= sizeof head;
    memcpy(&head, cell.data, sizeof head);
    memcpy(&tail, cell.data + (fills_word ? cell.size - sizeof tail : 0), sizeof tail);
    uint64_t own_bytes = ((uint64_t)!fills_word << (8 * cell.size % 64)) - 1;
    return (struct short_name){le64toh(head) & own_bytes, le64toh(tail) & own_bytes,
                               (uint32_t)cell.size, 0};
}

/* The name's slot, or the empty one where it belongs. */
static inline struct short_name *find_short(struct short_name *shorts, size_t slots,
                                            struct short_name name)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = __builtin_bswap64(name.head * odd) + name.tail + name.size;
    for (size_t at = mixed * odd >> __builtin_clzll(slots - 1);; at = (at + 1) & (slots - 1)) {
        struct short_name *slot = &shorts[at];
        if (!((slot->head ^ name.head) | (slot->tail ^ name.tail) | (slot->size ^ name.size)) ||
            !slot->code_plus_one) {
            return slot;
        }
    }
}

static bool grow_shorts(struct thread_names *thread)
{
    size_t slots = thread->short_slots ? 2 * thread->short_slots : FIRST_SHORT_SLOTS;
    struct short_name *shorts = ARENA_NEW(thread->scratch, struct short_name, slots);
    if (!shorts) {
        return false;
    }
    for (size_t i = 0; i < thread->short_slots; i++) {
        if (thread->shorts[i].code_plus_one) {
            *find_short(shorts, slots, thread->shorts[i]) = thread->shorts[i];
        }
    }
    arena_release(thread->scratch, thread->shorts, thread->short_slots * sizeof *shorts);
    thread->shorts = shorts;
    thread->short_slots = slots;
    return true;
}

/* INTERN_NONE when memory is short: plus one, it wraps round to an empty shortcut. */
static inline uint32_t code_of(struct thread_names *thread, struct text cell)
{
    uint32_t *shortcut;
    if (cell.size == 1) {
        shortcut = &thread->by_byte[(uint8_t)cell.data[0]];
    } else if (cell.size <= SHORT_BYTES && thread->short_count < MOST_SHORT_SLOTS / 2) {
        if (thread->short_count * 2 >= thread->short_slots && !grow_shorts(thread)) {
            return INTERN_NONE;
        }
        struct short_name name = short_name_of(cell);
        struct short_name *slot = find_short(thread->shorts, thread->short_slots, name);
        if (!slot->code_plus_one) {
            *slot = name;
            thread->short_count++;
        }
        shortcut = &slot->code_plus_one;
    } else {
        return intern_add(&thread->seen, cell);
    }
    if (!*shortcut) {
        *shortcut = intern_add(&thread->seen, cell) + 1;
    }
    return *shortcut - 1;
}

bool names_code(struct thread_names *thread, const struct text *cells, size_t count,
                struct code_slots slots, size_t first)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t code = code_of(thread, cells[i]);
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

bool names_merge(struct arena *arena, struct thread_names *const *threads, size_t thread_count,
                 bool sorted, const struct text **names, size_t *name_count)
{
    size_t total = 0;
    for (size_t thread = 0; thread < thread_count; thread++) {
        total += threads[thread] ? threads[thread]->seen.count : 0;
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, total);
    struct text *merged = ARENA_NEW(arena, struct text, total);
    if (!entries || !merged) {
        return false;
    }
    struct entry *next = entries;
    for (size_t thread = 0; thread < thread_count; thread++) {
        struct thread_names *own = threads[thread];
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

void names_recode(const struct thread_names *thread, size_t name_count, struct code_slots slots,
                  size_t first, size_t count)
{
    const uint32_t *common = thread->common;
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
