/* What the localization metrics share: their options, and the warning for a value that was measured
 * on too little of the trajectory. */
#pragma once

#include "core/metrics/localization/alignment.h"
#include "core/metrics/metric.h"

extern const struct family localization_family;

/* One option with two defaults: se3 for absolute errors, and none for relative ones. */
extern const struct option localization_se3_by_default;
extern const struct option localization_unaligned_by_default;

extern const struct option localization_max_time_difference;
extern const struct option localization_time_offset;
extern const struct option localization_quaternion_order;
extern const struct option localization_min_coverage;

#define LOCALIZATION_OPTIONS                                                                       \
    &localization_max_time_difference, &localization_time_offset, &localization_quaternion_order,  \
        &localization_min_coverage

bool localization_align(const struct scope *scope, const struct config *config,
                        const struct aligned_poses **poses, struct error *error);

/* Scores poses that are not `undefined`. */
typedef bool (*poses_scorer)(const struct scope *scope, const struct aligned_poses *poses,
                             int which, const struct config *config, struct score *score,
                             struct error *error);

/* A metric's `compute`. */
bool localization_compute(poses_scorer scorer, int which, const struct scope *scope,
                          const struct config *config, struct metric_output *output,
                          struct error *error);
