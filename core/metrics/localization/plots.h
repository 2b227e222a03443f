/* Charts of trajectories and of their errors. */
#pragma once

#include "core/metrics/localization/family.h"

/* The truth and the aligned estimate from above: on the two axes along which the truth spreads
 * most. */
extern const struct detail plot_trajectories;

/* Errors against the time of the pose pair that each starts at. */
struct error_series {
    const char *title;
    const char *y_label;
    const double *errors;
    const uint32_t *pairs; /* NULL: there is one error for each pair */
    size_t count;
};

/* Thins the errors to the largest of each stretch, so that no spike is lost. */
bool plot_errors(const struct aligned_poses *poses, const struct error_series *series,
                 json_t **chart, struct error *error);
