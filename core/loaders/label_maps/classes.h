/* Numbers and names the classes that the counted maps hold, and checks that they make sense. */
#pragma once

#include "core/data/dataset.h"
#include "core/loaders/label_maps/counting.h"

/* The first `dataset->unit_count` pairs are the units, and the rest are true maps that the sample
 * left out. Fills the classes of `maps` and the dataset's `removed_classes`, and turns the units'
 * pixel values into class indexes. */
bool label_maps_index_classes(const struct context *context, const struct label_settings *settings,
                              const struct label_map_files *truth, struct label_map_pair *pairs,
                              size_t pair_count, bool is_variant, struct label_maps *maps,
                              struct dataset *dataset, struct error *error);
