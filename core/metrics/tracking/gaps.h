/* Warns of long runs of frames that only one side has, as when a file was cut short. */
#pragma once

#include "core/metrics/scope.h"

/* For the metrics that do not count misses, which missing predictions can only improve. */
void tracks_warn_of_missing_predictions(const struct scope *scope, int64_t frame_offset);

/* Only frames after the truth's last count. An empty scene within a video is ordinary. */
void tracks_warn_of_missing_truth(const struct scope *scope, int64_t frame_offset);
