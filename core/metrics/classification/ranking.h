/* How well scores put positive rows ahead of negative ones. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* Which rankings to make of some adjacent score columns. */
struct contest {
    const struct codes *labels;
    const struct column *columns;
    size_t column_count;
    uint32_t positive; /* CLASS_NONE: each column's own class */
    uint32_t pooled;   /* one ranking of all cells, and not one for each column */
};

static inline uint32_t contest_positive(const struct contest *contest, size_t column)
{
    return contest->positive != CLASS_NONE ? contest->positive
                                           : contest->columns[column].suffix_class;
}

/* The weight of the rows that score at least some threshold. */
struct ranking_point {
    double positives;
    double negatives;
};

struct ranking {
    struct ranking_point all;
    /* These stand only if there are both positives and negatives. */
    double roc_auc;
    double average_precision;
    const struct ranking_point *points; /* thinned; only for the whole of a dataset */
    size_t point_count;
};

static inline bool ranking_is_defined(const struct ranking *ranking)
{
    return ranking->all.positives > 0 && ranking->all.negatives > 0;
}

/* One ranking for each column, or one in all if they are pooled. Draws share one sort. */
bool rankings_get(const struct scope *scope, struct contest contest,
                  const struct ranking **rankings, struct error *error);
