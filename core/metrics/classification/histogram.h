/* A histogram of the rows' weight, whose bins are a ROC curve's thresholds and the gaps between
 * them. */
#pragma once

#include "core/base/sum.h"
#include "core/metrics/classification/ranking.h"
#include "core/metrics/classification/threshold_index.h"

enum {
    HISTOGRAM_PART_LIMIT = 8 /* threads that count at once, each into an array of its own */
};

/* The histogram slot of every score. It is found once, and each resample adds its weights by it. */
struct score_slots {
    struct threshold_index thresholds; /* there are none without a positive row */
    const uint32_t *slots;
};

/* Holds the negatives of each slot and the positives of each threshold. Cache misses limit the
 * speed of counting. So unweighted rows use integers and not `weights`, and each thread counts in
 * its own `low_bytes`, which overflow into `counts`. */
struct score_histogram {
    struct threshold_index thresholds;
    const uint32_t *positive_counts; /* NULL: one at each threshold */
    uint32_t *counts;
    uint8_t *low_bytes[HISTOGRAM_PART_LIMIT];
    size_t part_count;
    const struct sum *weights; /* NULL if the counts apply; the positives follow the slots */
    struct roc_point all;
};

/* Each of these pools all the request's columns, and allocates in the arena of `rows`. */
bool histogram_of_rows(const struct weighted_rows *rows, const struct ranking_request *request,
                       struct score_histogram *histogram, struct error *error);
bool histogram_find_slots(const struct weighted_rows *rows, const struct ranking_request *request,
                          struct score_slots *found, struct error *error);
bool histogram_of_slots(const struct weighted_rows *rows, const struct ranking_request *request,
                        const struct score_slots *found, struct score_histogram *histogram,
                        struct error *error);

/* A run of up to BLOCK_ROWS thresholds. */
struct histogram_run {
    size_t count;
    double above[BLOCK_ROWS]; /* negatives between the threshold and the one before */
    double tied[BLOCK_ROWS];  /* negatives at the threshold */
    double positives[BLOCK_ROWS];
};

void histogram_read(const struct score_histogram *histogram, size_t first_threshold,
                    struct histogram_run *run);
