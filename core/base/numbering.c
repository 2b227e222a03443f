#include "core/base/numbering.h"

#include <string.h>

enum {
    FIRST_SLOT_BITS = 8,
    LAST_SLOT_BITS = 32,
    /* Probing costs mispredicted branches, so tables that fit in the cache are kept emptier. */
    SPARSE_SLOT_BITS = 18
};

bool numbering_grow(struct numbering *numbering)
{
    unsigned bits = numbering->slots ? numbering->slot_bits + 1 : FIRST_SLOT_BITS;
    if (bits > LAST_SLOT_BITS) {
        return false;
    }
    size_t slot_count = (size_t)1 << bits;
    size_t capacity = slot_count / (bits <= SPARSE_SLOT_BITS ? 8 : 2);
    uint64_t *keys = arena_resize(numbering->arena, numbering->keys,
                                  numbering->capacity * sizeof *keys, capacity * sizeof *keys);
    if (!keys) {
        return false;
    }
    numbering->keys = keys;
    size_t old_bytes = numbering->slots ? slot_count / 2 * sizeof(uint32_t) : 0;
    uint32_t *slots =
        arena_resize(numbering->arena, numbering->slots, old_bytes, slot_count * sizeof *slots);
    if (!slots) {
        return false;
    }
    memset(slots, 0, old_bytes);
    numbering->slots = slots;
    numbering->slot_bits = bits;
    numbering->capacity = capacity;
    for (size_t number = 0; number < numbering->count; number++) {
        *numbering_slot(numbering, keys[number]) = (uint32_t)number + 1;
    }
    return true;
}
