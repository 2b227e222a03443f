/* One value that a check looks at, in this run or in the one to compare to. */
#pragma once

#include "core/job/measure/evaluation.h"

/* Where a value is. A text's data is NULL where the check does not narrow that way. */
struct address {
    size_t branch;
    size_t slicing;
    struct text group;
    size_t group_index; /* NOT_SET if the data has no such group */
    struct text class_name;
};

#define WHOLE_ADDRESS ((struct address){.branch = CLEAN_BRANCH, .slicing = NOT_SET})

struct cell {
    struct score score;
    const struct draw *draws;
    size_t units;
    const char *doubt;
    const char *no_interval;
};

/* The reasons of absent cells. */
extern const char CELL_NO_GROUP[];
extern const char CELL_NO_CLASS[];

struct cell cell_at(const struct result *result, struct address address);
