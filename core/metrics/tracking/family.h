/* What the tracking metrics share. Each set of them reduces a sequence to a tally of numbers that
 * add up across sequences, and derives its scores from a sum of tallies: scores are never averaged.
 */
#pragma once

#include "core/metrics/metric.h"
#include "core/metrics/tracking/overlaps.h"

extern const struct family tracking_family;
extern const struct option *const tracking_options[];

#define TRACKING_NO_TRUTH "the truth has no box to score"
#define TRACKING_NO_BOXES "neither the truth nor the predictions have a box to score"

/* Every tally starts with these. */
enum {
    TALLY_TRUE_BOXES,
    TALLY_PREDICTED_BOXES,
    TALLY_OWN, /* the first of a measure's own numbers */
    TALLY_SIZE_LIMIT = 64
};

struct tracking_measure {
    size_t tally_size;
    bool uses_threshold;
    /* Fills its own numbers of a zeroed tally. The work's arena is scratch. */
    bool (*count)(const struct context *context, const struct sequence_overlaps *sequence,
                  double iou_threshold, double *tally, struct error *error);
    struct score (*score)(int which, const double *tally);
};

/* The sum of the selected sequences' tallies. */
bool tracking_tally(const struct tracking_measure *measure, const struct scope *scope,
                    const struct config *config, double total[TALLY_SIZE_LIMIT],
                    struct error *error);

/* A metric's `compute`. */
bool tracking_compute(const struct tracking_measure *measure, const struct metric *metric,
                      const struct scope *scope, const struct config *config,
                      struct metric_output *output, struct error *error);

/* For explainers: 1 less each sequence's score; and one sequence's value of each metric in a set.
 */
bool tracking_losses(const struct tracking_measure *measure, int which, const struct scope *scope,
                     const struct config *config, double *losses, struct error *error);
bool tracking_describe(const struct tracking_measure *measure, const struct metric_set *set,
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
