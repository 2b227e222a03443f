/* What a page needs to draw one image's objects and detections, each marked with its outcome. */
#pragma once

#include "core/metrics/object_detection/matching.h"

/* Adds "size" or "normalized", "shapes" and "shapes_omitted" to `*facts`, as json_put() does. Only
 * so many shapes are kept: those of `first_class` (or INTERN_NONE) first, and mistakes before hits.
 */
void drawing_add(const struct scope *scope, struct operating_point point,
                 const struct detection_matches *matching, size_t image, uint32_t first_class,
                 json_t **facts);
