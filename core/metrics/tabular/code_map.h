/* Maps the class or group codes of the selected rows to dense indexes. Counting over a small slice
 * then needs an array the size of the slice, not of the table's whole list of names. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* Entries are in the order of their codes. Some may belong to no selected row. */
struct code_map {
    size_t count;
    const uint32_t *codes; /* NULL: each code is its own entry */
};

/* For the codes, all below `code_count`, of one or two columns (`second` may be NULL). */
bool code_map_get(const struct scope *scope, const struct codes *first, const struct codes *second,
                  size_t code_count, struct code_map *code_map, struct error *error);

/* For the members of two columns of sets. The map is in the scope's arena, and is not cached. */
bool code_map_of_sets(const struct scope *scope, const struct column *first,
                      const struct column *second, struct code_map *code_map, struct error *error);

static inline uint32_t code_map_code(struct code_map code_map, size_t entry)
{
    return code_map.codes ? code_map.codes[entry] : (uint32_t)entry;
}

/* The code must be one that a selected row has. */
uint32_t code_map_entry(struct code_map code_map, uint32_t code);

/* The entry of each of the block's cells. */
void code_map_entries(struct code_map code_map, const struct row_block *block, struct codes column,
                      uint32_t *entries);
