/* Each class's ranking cut down to what its precision-recall curve needs, so that bootstrap draws
 * have only to walk it with their own weights. */
#pragma once

#include "core/metrics/object_detection/matching.h"

enum {
    /* In a step's `hits`: the next step has the same image and score. Where an image counts twice,
     * such steps are repeated together, as they would be ranked if the image were there twice. */
    STEP_TIED = 1 << 15
};

#define NO_CAP UINT32_MAX

struct trail_step {
    uint32_t image;
    struct credit credit;
};

/* It ends with the class's last hit and what is tied with that. */
struct trail {
    struct trail_step *steps;
    size_t count;
};

struct trail_rule {
    const struct matching *matching;
    uint32_t cap; /* detections for each image and class */
    enum box_size size;
};

/* One trail for each of the truth's classes, over the scope's selection. */
bool trails_of(const struct scope *scope, struct trail_rule rule, const struct trail **trails,
               struct error *error);
