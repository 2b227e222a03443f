/* A dataset's units, sorted into the groups of one slicing. */
#pragma once

#include "core/job/request/job_parts.h"

struct group {
    struct text name;
    struct text cells[SLICING_COLUMN_LIMIT]; /* its value in each of the slicing's columns */
    struct selection selection;              /* empty for an intersection that no unit is in */
};

/* In order of name. */
struct partition {
    const struct group *groups;
    size_t count;
};

bool partition_build(const struct work *work, const struct dataset *dataset,
                     const struct slicing *slicing, struct partition *partition,
                     struct error *error);

/* Whether the threshold's `slice` takes in the group. */
bool group_is_covered(const struct group *group, const struct threshold *threshold);
