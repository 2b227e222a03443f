/* The truth of a detection dataset, parsed once for all of a job's variants. */
#pragma once

#include "core/formats/boxes/input.h"
#include "core/loaders/loader.h"

struct box_truth {
    /* Its images are in order of ascending id, and its objects' labels are their classes. A `table`
     * has its detections here too. */
    struct box_input input;

    const char *name; /* of its source */
    struct box_classes classes;
    const struct text *ids;
};

bool box_truth_load(const struct context *context, const struct load_request *request,
                    const struct shape_kind *kind, const struct box_truth **loaded,
                    struct error *error);
