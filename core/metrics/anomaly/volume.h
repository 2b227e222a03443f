/* The volume under the precision-recall surface of one series (Paparrizos et al., 2022), with the
 * thresholds, credits and zones of TSB-AD. */
#pragma once

#include "core/metrics/anomaly/timeline.h"

struct scored_series {
    const double *scores; /* by row */
    const uint32_t *rows; /* by position in the timeline */
    struct span extent;
    struct spans events; /* at least one */
};

/* The mean area for the buffer widths 0 to `window`. Leaves scratch in the arena of `work`. */
bool volume_of_series(const struct context *context, const struct scored_series *series,
                      uint32_t window, double *volume, struct error *error);
