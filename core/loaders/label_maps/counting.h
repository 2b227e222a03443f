/* Decodes pairs of label maps in parallel, and counts their pixels by class. */
#pragma once

#include "core/data/label_maps.h"
#include "core/loaders/label_maps/files.h"
#include "core/loaders/label_maps/settings.h"

/* A true map and its prediction, as indexes into their lists of files. */
struct label_map_pair {
    uint32_t truth;
    uint32_t prediction; /* IMAGE_NAME_ABSENT: only the truth's classes are wanted */
    /* The results. Each `class_index` is still a pixel value, or LABEL_IGNORED: its `truth` is the
     * ignored pixels, and its `predicted` the scored pixels that were given the ignored value. */
    struct label_map_counts counts;
    bool is_identical;
};

bool label_maps_count(const struct context *context, const struct label_settings *settings,
                      const struct label_map_files *truth,
                      const struct label_map_files *predictions, struct label_map_pair *pairs,
                      size_t count, struct error *error);
