/* Codes the texts of one column on several lanes at once. Each lane numbers the texts that it sees;
 * afterwards the lanes' numbers are turned into common ones. */
#pragma once

#include "core/base/intern.h"
#include "core/data/table.h"

enum {
    NAME_CACHE_SLOTS = 512,
    NARROW_CODES = 256
};

/* Start with `{.seen.arena = arena}`. */
struct lane_names {
    struct intern seen;
    uint32_t *common; /* by the lane's own code, once merged */
    /* Texts under 8 bytes, as integers. */
    uint64_t cached_texts[NAME_CACHE_SLOTS];
    uint32_t cached_codes[NAME_CACHE_SLOTS];
};

/* Until merged, a narrow code of 255 means that the code is in `wide`, whose pages are otherwise
 * never touched. */
struct code_slots {
    uint8_t *narrow;
    uint32_t *wide;
};

/* False when memory is short. */
bool names_code(struct lane_names *lane, const struct text *cells, size_t count,
                struct code_slots slots, size_t first);

/* Gives all the lanes' texts, in `arena`: each once and in bytewise order if `sorted`, else lane
 * after lane. A lane may be NULL. */
bool names_merge(struct arena *arena, struct lane_names *const *lanes, size_t lane_count,
                 bool sorted, const struct text **names, size_t *name_count);

/* Rewrites slots that this lane coded: into `narrow` if `name_count` allows, else into `wide`. */
void names_recode(const struct lane_names *lane, size_t name_count, struct code_slots slots,
                  size_t first, size_t count);
