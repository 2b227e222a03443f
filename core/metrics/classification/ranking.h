/* Ranks rows by score, and computes the ROC and precision-recall curves and their summaries. */
#pragma once

#include "core/metrics/tabular/rows.h"

/* Names the adjacent score columns to rank, and the positive class of each. */
struct ranking_request {
    const struct codes *labels;
    const struct column *columns;
    size_t column_count;
    uint32_t positive; /* CLASS_NONE: each column's own class */
    uint32_t pooled;   /* one ranking of all cells, and not one for each column */
    double max_fpr;    /* for `recall_at_fpr` */
};

static inline uint32_t ranking_positive_class(const struct ranking_request *request, size_t column)
{
    return request->positive != CLASS_NONE ? request->positive
                                           : request->columns[column].suffix_class;
}

/* The weight of the rows that score at least some threshold. */
struct roc_point {
    double positives;
    double negatives;
};

struct roc_summary {
    struct roc_point all;
    /* These are valid only if there are both positives and negatives. */
    double roc_auc;
    double average_precision;
    double ks;            /* the largest true positive rate minus false positive rate */
    double recall_at_fpr; /* the largest recall whose false positive rate is at most `max_fpr` */
    const struct roc_point *points; /* thinned; only for the whole of a dataset */
    size_t point_count;
};

static inline bool ranking_is_defined(const struct roc_summary *ranking)
{
    return ranking->all.positives > 0 && ranking->all.negatives > 0;
}

/* One ranking for each column, or a single one if they are pooled. Resamples share one sort. */
bool rankings_get(const struct scope *scope, struct ranking_request request,
                  const struct roc_summary **rankings, struct error *error);
