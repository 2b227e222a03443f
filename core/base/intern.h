/* Gives each distinct text a dense index, in order of first appearance:
 * `struct intern names = {.arena = arena}`. Lookups may run in parallel; additions may not. */
#pragma once

#include <stdint.h>

#include "core/base/text.h"

#define INTERN_NONE UINT32_MAX

struct intern {
    struct arena *arena;
    struct text *texts; /* NUL-terminated copies, by index */
    size_t count;
    size_t capacity;
    uint64_t *slots;
    size_t slot_count;
};

/* INTERN_NONE when memory is short. */
uint32_t intern_add(struct intern *intern, struct text text);

/* INTERN_NONE when absent. */
uint32_t intern_find(const struct intern *intern, struct text text);
