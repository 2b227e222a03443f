/* Each class's ranking, reduced to the steps of its precision-recall curve. A resample then only
 * has to walk these steps with its own image counts. */
#pragma once

#include "core/metrics/object_detection/matching.h"

enum {
    /* In a step's `hits`: the next step has the same image and score. Where an image counts twice,
     * such steps are repeated together, as they would be ranked if the image were there twice. */
    STEP_TIED = 1 << 15
};

#define NO_CAP UINT32_MAX

struct curve_step {
    uint32_t image;
    struct match_flags flags;
};

/* One class's steps, up to its last hit and the detections tied with that hit. */
struct curve_steps {
    struct curve_step *steps;
    size_t count;
};

struct curve_rule {
    const struct detection_matches *matching;
    uint32_t cap; /* detections for each image and class */
    enum box_size size;
};

/* One list for each of the truth's classes, over the scope's selection. */
bool curve_steps_of(const struct scope *scope, struct curve_rule rule,
                    const struct curve_steps **class_steps, struct error *error);
