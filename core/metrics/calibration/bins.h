/* Groups rows into bins by confidence. A value on an edge belongs to the lower bin. */
#pragma once

#include "core/metrics/calibration/confidences.h"

extern const struct option option_bins;
extern const struct option option_binning;

/* Sums over a bin's rows, by weight. */
struct confidence_bin {
    double weight;
    double confidence;
    double came_true;
};

/* Only the bins that have rows, by rising confidence. */
struct confidence_bins {
    const struct confidence_bin *bins;
    size_t count;
};

bool bins_get(const struct scope *scope, const struct config *config,
              const struct calibration_input *input, const struct confidence_bins **bins,
              struct error *error);
