#include "core/base/intern.h"

#include "core/base/hash.h"

/* Open addressing. A slot is 0, or 32 bits of the hash above the index plus one. */

static uint64_t *find_slot(const struct intern *intern, struct text text, uint32_t hash)
{
    size_t mask = intern->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = intern->slots[at];
        if (!slot || (slot >> 32 == hash && text_equal(intern->texts[(uint32_t)slot - 1], text))) {
            return &intern->slots[at];
        }
    }
}

static bool grow_slots(struct intern *intern)
{
    size_t slot_count = intern->slot_count ? intern->slot_count * 2 : 16;
    uint64_t *slots = ARENA_NEW(intern->arena, uint64_t, slot_count);
    if (!slots) {
        return false;
    }
    for (size_t i = 0; i < intern->slot_count; i++) {
        uint64_t slot = intern->slots[i];
        if (slot) {
            size_t at = slot >> 32 & (slot_count - 1);
            while (slots[at]) {
                at = (at + 1) & (slot_count - 1);
            }
            slots[at] = slot;
        }
    }
    arena_release(intern->arena, intern->slots, intern->slot_count * sizeof *slots);
    intern->slots = slots;
    intern->slot_count = slot_count;
    return true;
}

uint32_t intern_add(struct intern *intern, struct text text)
{
    if (intern->count >= INTERN_NONE - 1 ||
        (intern->count * 2 >= intern->slot_count && !grow_slots(intern))) {
        return INTERN_NONE;
    }
    uint32_t hash = (uint32_t)hash_text(text, 0);
    uint64_t *slot = find_slot(intern, text, hash);
    if (!*slot) {
        struct text copy = text_copy(intern->arena, text);
        if (!copy.data ||
            !ARRAY_RESERVE(intern->arena, intern->texts, intern->capacity, intern->count + 1)) {
            return INTERN_NONE;
        }
        intern->texts[intern->count++] = copy;
        *slot = (uint64_t)hash << 32 | intern->count;
    }
    return (uint32_t)*slot - 1;
}

uint32_t intern_find(const struct intern *intern, struct text text)
{
    if (!intern->count) {
        return INTERN_NONE;
    }
    /* An empty slot wraps round to INTERN_NONE. */
    return (uint32_t)*find_slot(intern, text, (uint32_t)hash_text(text, 0)) - 1;
}
