/* Codes the texts of one column on several threads at once. Each thread numbers the texts that it
 * sees; afterwards the threads' numbers are turned into common ones. */
#pragma once

#include "core/base/intern.h"
#include "core/data/table.h"

enum {
    NARROW_CODES = 256
};

/* Start with `{.scratch = scratch, .seen.arena = arena}`. */
struct thread_names {
    struct arena *scratch;
    struct intern seen;
    uint32_t *common; /* by the thread's own code, once merged */
    /* Shortcuts to the codes in `seen`, plus one: for texts of one byte, and other short ones. */
    uint32_t by_byte[UINT8_MAX + 1];
    struct short_name *shorts;
    size_t short_count, short_slots;
};

/* Until merged, a narrow code of 255 means that the code is in `wide`, whose pages are otherwise
 * never touched. */
struct code_slots {
    uint8_t *narrow;
    uint32_t *wide;
};

/* False when memory is short. */
bool names_code(struct thread_names *thread, const struct text *cells, size_t count,
                struct code_slots slots, size_t first);

/* Gives all the threads' texts, in `arena`: each once and in bytewise order if `sorted`, else
 * thread after thread. A thread may be NULL. */
bool names_merge(struct arena *arena, struct thread_names *const *threads, size_t thread_count,
                 bool sorted, const struct text **names, size_t *name_count);

/* Rewrites slots that this thread coded: into `narrow` if `name_count` allows, else into `wide`. */
void names_recode(const struct thread_names *thread, size_t name_count, struct code_slots slots,
                  size_t first, size_t count);
