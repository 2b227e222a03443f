/* Forecasts grouped by confidence. An edge belongs to the bin beneath it. */
#pragma once

#include "core/metrics/calibration/forecast.h"

extern const struct option option_bins;
extern const struct option option_binning;

/* Sums over a bin's rows, by weight. */
struct bin {
    double weight;
    double confidence;
    double came_true;
};

/* Only the bins that have rows, by rising confidence. */
struct bins {
    const struct bin *bins;
    size_t count;
};

bool bins_get(const struct scope *scope, const struct config *config,
              const struct forecast *forecast, const struct bins **bins, struct error *error);
