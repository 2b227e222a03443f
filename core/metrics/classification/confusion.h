/* The TP, FN, FP and TN counts of each class against the rest. */
#pragma once

#include "core/metrics/classification/task.h"

struct class_counts {
    uint32_t code;
    double hits;         /* TP */
    double misses;       /* FN */
    double false_alarms; /* FP */
    double rejections;   /* TN */
};

static inline double counts_actual(const struct class_counts *counts)
{
    return counts->hits + counts->misses;
}

static inline double counts_predicted(const struct class_counts *counts)
{
    return counts->hits + counts->false_alarms;
}

enum class_rate {
    RATE_PRECISION,
    RATE_RECALL,
    RATE_SPECIFICITY,
    RATE_F1
};

struct score class_rate_of(const struct scope *scope, enum class_rate rate,
                           const struct class_counts *counts);

/* Holds the classes that some row has as its label or its decision, in the order of their codes. */
struct confusion_counts {
    const struct codes *labels, *decisions;
    const struct class_counts *classes;
    size_t class_count;
    double total;
    double correct;
};

bool confusion_get(const struct scope *scope, const struct class_task *task,
                   const struct confusion_counts **confusion, struct error *error);

/* The `support` of a mean over classes: the rarest class's rows times the number of classes. */
double confusion_support(const struct confusion_counts *confusion);

/* One class's counts. A class that no row has gets only true negatives. */
struct class_counts confusion_of_class(const struct confusion_counts *confusion, uint32_t code);

/* The matrix, with the rarest classes pooled past CHART_MATRIX_LIMIT. */
extern const struct detail confusion_matrix_detail;
