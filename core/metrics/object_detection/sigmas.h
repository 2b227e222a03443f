/* The tolerance of each keypoint. */
#pragma once

#include "core/metrics/metric.h"

extern const struct option sigmas_option;

/* The metric's own or else COCO's, and then a 0. Equal lists get the same address, so that metrics
 * share their matches. Fails unless there is one for each of the dataset's keypoints. */
bool sigmas_of(const struct scope *scope, const struct config *config, const double **sigmas,
               struct error *error);
