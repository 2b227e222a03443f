/* Each class against the rest: the counts behind every metric of hard decisions. */
#pragma once

#include "core/metrics/classification/problem.h"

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

/* Holds the classes that some row has as its label or its decision, in the order of their codes. */
struct confusion {
    const struct codes *labels, *decisions;
    const struct class_counts *classes;
    size_t class_count;
    double total;
    double correct;
};

bool confusion_get(const struct scope *scope, const struct problem *problem,
                   const struct confusion **confusion, struct error *error);

/* A score's `support`, where each labelled class weighs the same. */
double confusion_support(const struct confusion *confusion);

/* Also for a class that no row has. */
struct class_counts confusion_of_class(const struct confusion *confusion, uint32_t code);

/* The matrix, with the rarest classes pooled past CHART_MATRIX_LIMIT. */
extern const struct detail confusion_matrix_detail;
