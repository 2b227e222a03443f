/* Cells that hold several values: sets of classes, and lists of numbers. */
#pragma once

#include "core/base/error.h"
#include "core/base/intern.h"

/* Start with `{.members.arena = arena}`. */
struct set_splitter {
    struct intern members;
    uint32_t *codes; /* of the members of every cell so far */
    size_t count, capacity;
};

/* Appends the members of a|b, ["a", "b"], ['a', 'b'], [a, b], {1, 2} or [1 2] to `codes`. */
bool sets_split(struct set_splitter *splitter, struct text cell, struct error *error);

/* Reads [0.1, 0.9], [0.1 0.9] or a Spark ML vector, dense or sparse. Gives the list's size, and
 * those of its elements from `first` on that fit in `values`. False if the cell is no such list. */
bool number_list_parse(struct text cell, size_t first, double *values, size_t capacity,
                       size_t *size);
