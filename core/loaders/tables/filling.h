/* One pass over an input's rows, which fills its fields under given assumptions. */
#pragma once

#include "core/loaders/tables/cells.h"
#include "core/loaders/tables/part.h"

/* The first cell of some sort, and what to say of it. */
struct remark {
    bool made;
    size_t slot;
    struct error error;
};

/* What a pass found that bears on its assumptions. */
struct filling_report {
    struct evidence evidence;
    struct remark doubtful_number;
    struct remark doubtful_date;
    struct remark other_point;
};

/* `epochs` has an entry for each field. Remarks have their input, column and place in front. */
bool filling_run(const struct context *context, struct arena *scratch, struct part *part,
                 const struct assumptions *assumed, struct epoch_range *epochs,
                 struct filling_report *report, struct error *error);
