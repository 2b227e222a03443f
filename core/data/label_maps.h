/* Label maps, reduced to what their metrics need: each image's pixel counts by class. Pixels that
 * the truth ignores are in no count. */
#pragma once

#include <stdint.h>

#include "core/base/text.h"

struct class_pixels {
    uint32_t class_index; /* into `class_names` */
    uint32_t truth;
    uint32_t predicted;
    uint32_t hits; /* pixels that have this class on both sides */
};

struct label_map_counts {
    struct class_pixels *classes; /* only those that either side has in this image */
    uint32_t class_count;
    uint32_t width, height;
    uint64_t truth_hash, prediction_hash;
};

struct label_maps {
    const struct label_map_counts *images; /* by unit */
    const struct text *class_names;        /* in the order of their numbers */
    size_t class_count;
    const struct label_map_truth *truth; /* the loader's own, for the variants */
};
