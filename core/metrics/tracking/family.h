/* What the tracking metrics share. Each method (CLEAR, identity or HOTA) reduces a sequence to
 * totals that add up across sequences. Scores come from the summed totals and are never averaged.
 */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tracking/overlaps.h"

extern const struct family tracking_family;
extern const struct option *const tracking_options[];

#define TRACKING_NO_TRUTH "the truth has no box to score"
#define TRACKING_NO_BOXES "neither the truth nor the predictions have a box to score"

/* The totals of every method start with these. */
enum {
    TOTALS_TRUE_BOXES,
    TOTALS_PREDICTED_BOXES,
    TOTALS_OWN, /* the first of the method's own totals */
    TOTALS_SIZE_LIMIT = 64
};

struct tracking_method {
    size_t totals_size;
    bool uses_threshold;
    /* Fills the method's own totals, which start at 0. The context's arena is scratch. */
    bool (*count)(const struct context *context, const struct sequence_overlaps *sequence,
                  double iou_threshold, double *totals, struct error *error);
    struct score (*score)(int which, const double *totals);
    /* Bit `which` is set for each metric that a tracker can improve by reporting less. */
    unsigned ignoring_misses;
    size_t matches_at; /* which of the method's own totals counts the good matches */
};

/* Sums the totals of the scope's sequences. */
bool tracking_sum_totals(const struct tracking_method *method, const struct scope *scope,
                         const struct config *config, double total[TOTALS_SIZE_LIMIT],
                         struct error *error);

/* The `check` of a metric that has no use for iou_threshold. */
const char *tracking_refuse_iou_threshold(const struct config *config);

/* A metric's `compute`. */
bool tracking_compute(const struct tracking_method *method, const struct metric *metric,
                      const struct scope *scope, const struct config *config,
                      struct metric_output *output, struct error *error);

/* For explainers. A sequence's loss is 1 minus its score, and its description has its value for
 * each metric of the set. */
bool tracking_losses(const struct tracking_method *method, int which, const struct scope *scope,
                     const struct config *config, double *losses, struct error *error);
bool tracking_describe(const struct tracking_method *method, const struct metric_set *set,
                       const struct scope *scope, const struct config *config, size_t unit,
                       json_t **facts, struct error *error);

/* The family's one worked example. */
#define TRACKING_EXAMPLE(result, how)                                                              \
    {                                                                                              \
        .dataset = "{\"truth\": {\"text\": \"1,1,0,0,10,10\\n2,1,0,0,10,10\\n3,1,0,0,10,10\\n"     \
                   "4,1,0,0,10,10\\n\"}, \"predictions\": {\"text\": \"1,7,0,0,10,10\\n"           \
                   "2,7,0,0,10,10\\n3,9,50,50,10,10\\n4,8,0,0,10,8\\n\"}}",                        \
        .value = (result),                                                                         \
        .explanation = "One person is in four frames. The tracker is exact in frames 1 and 2, "    \
                       "reports only a ghost in frame 3, and finds the person in frame 4 with "    \
                       "IoU 0.8 under a new id. " how                                              \
    }
