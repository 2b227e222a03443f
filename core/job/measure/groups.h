/* Sorts a dataset's units into the groups of one slice. */
#pragma once

#include "core/base/intern.h"
#include "core/job/request/parsed_job.h"

/* One column's values, in order. */
struct slice_axis {
    const struct text *names;
    size_t count;
};

/* In order of name. With two columns, every combination is a group, and the second varies faster.
 */
struct slice_groups {
    struct intern names;
    /* Empty for a combination that no unit has, and for a group that the sample or zero weights
     * removed. Such a group stays, so that "*" cannot pass without it. */
    const struct selection *units;
    struct slice_axis axes[SLICE_COLUMN_LIMIT];
    uint64_t fingerprint;            /* of which units are in which group */
    size_t name_bytes, longest_name; /* as JSON */
};

bool slice_groups_build(const struct context *context, const struct dataset *dataset,
                        const struct job_slice *slice, struct slice_groups *groups,
                        struct error *error);

/* The groups first, first + step, and so on. */
struct group_range {
    size_t first, step, count;
};

/* Those that the threshold's `slice` names. */
struct group_range slice_groups_named(const struct slice_groups *groups,
                                      const struct threshold *threshold);

static inline size_t group_range_at(struct group_range range, size_t position)
{
    return range.first + position * range.step;
}
