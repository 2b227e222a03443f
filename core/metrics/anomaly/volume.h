/* The volume under the precision-recall surface of one series (Paparrizos et al., 2022), computed
 * as TSB-AD does. */
#pragma once

#include "core/metrics/anomaly/timeline.h"

struct scored_series {
    const double *scores; /* by row */
    const uint32_t *rows; /* by position in the timeline */
    struct row_span extent;
    struct row_spans events; /* at least one */
};

/* The mean area for the buffer widths 0 to `window`. Leaves scratch in the context's arena. */
bool volume_of_series(const struct context *context, const struct scored_series *series,
                      uint32_t window, double *volume, struct error *error);
