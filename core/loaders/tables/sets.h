/* Splits a cell that holds a set: a|b, ["a", "b"], ['a', 'b'], [a, b], {1, 2} or [1 2]. */
#pragma once

#include "core/base/error.h"
#include "core/base/intern.h"

/* Start with `{.members.arena = arena}`. */
struct set_splitter {
    struct intern members;
    uint32_t *codes; /* of the members of every cell so far */
    size_t count, capacity;
};

/* Appends the cell's members to `codes`. */
bool sets_split(struct set_splitter *splitter, struct text cell, struct error *error);
