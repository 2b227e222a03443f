/* Numbers the classes or groups that a selection can hold from 0, so that a tally for a small
 * slice costs as much as the slice and not as much as the table's list of names. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* Some of its entries may have no row. They are in the order of their codes. */
struct palette {
    size_t count;
    const uint32_t *codes; /* NULL: each code is its own entry */
};

/* For the codes, all below `code_count`, of one or two columns (`second` may be NULL). */
bool palette_get(const struct scope *scope, const struct codes *first, const struct codes *second,
                 size_t code_count, struct palette *palette, struct error *error);

static inline uint32_t palette_code(struct palette palette, size_t entry)
{
    return palette.codes ? palette.codes[entry] : (uint32_t)entry;
}

/* The code must be one that a selected row has. */
uint32_t palette_entry(struct palette palette, uint32_t code);

/* The entry of each of the block's cells. */
void palette_entries(struct palette palette, const struct block *block, struct codes column,
                     uint32_t *entries);
