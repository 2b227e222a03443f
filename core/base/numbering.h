/* Gives each distinct integer a dense number, in order of first appearance, so that sparse labels
 * can index arrays: `struct numbering ids = {.arena = arena}`. */
#pragma once

#include <stdint.h>

#include "core/base/arena.h"

#define NUMBERING_NONE UINT32_MAX

struct numbering {
    struct arena *arena;
    uint64_t *keys; /* by number */
    size_t count;
    size_t capacity;
    uint32_t *slots; /* a number plus 1, or 0 where free */
    unsigned slot_bits;
};

/* For numbering_add(): makes room for more keys. */
bool numbering_grow(struct numbering *numbering);

/* Where the search for a key starts. */
static inline size_t numbering_home(const struct numbering *numbering, uint64_t key)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = key * golden_ratio;
    return (mixed ^ mixed >> 32) * golden_ratio >> (64 - numbering->slot_bits);
}

/* The slot that holds the key, or the free one where it belongs. */
static inline uint32_t *numbering_slot(const struct numbering *numbering, uint64_t key)
{
    size_t slot = numbering_home(numbering, key);
    while (numbering->slots[slot] && numbering->keys[numbering->slots[slot] - 1] != key) {
        slot = (slot + 1) & (((size_t)1 << numbering->slot_bits) - 1);
    }
    return &numbering->slots[slot];
}

/* The key's number; NUMBERING_NONE when memory is short. */
static inline uint32_t numbering_add(struct numbering *numbering, uint64_t key)
{
    if (numbering->count == numbering->capacity && !numbering_grow(numbering)) {
        return NUMBERING_NONE;
    }
    uint32_t *slot = numbering_slot(numbering, key);
    if (*slot == 0) {
        numbering->keys[numbering->count++] = key;
        *slot = (uint32_t)numbering->count;
    }
    return *slot - 1;
}
