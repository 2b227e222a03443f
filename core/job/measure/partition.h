/* A dataset's units, sorted into the groups of one slicing. */
#pragma once

#include "core/job/request/job_parts.h"

struct group {
    struct text name;
    struct text cells[SLICING_COLUMN_LIMIT]; /* its value in each of the slicing's columns */
    struct selection selection; /* empty for an intersection that no unit is in, or a group that the
                                   sample left out */
};

/* In order of name. */
struct partition {
    const struct group *groups;
    size_t count;
    uint64_t fingerprint; /* of which units are in which group */
};

/* Under a sample, the groups that it missed stay, so that "*" does not pass without them. */
bool partition_build(const struct context *context, const struct dataset *dataset,
                     const struct slicing *slicing, bool is_sampled, struct partition *partition,
                     struct error *error);

/* Whether the threshold's `slice` takes in the group. */
bool group_is_covered(const struct group *group, const struct threshold *threshold);
