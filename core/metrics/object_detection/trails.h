/* Each class's ranking cut down to what its precision-recall curve needs. Bootstrap draws walk the
 * same trails with other weights. */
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

/* It ends with the class's last hit. */
struct trail {
    struct trail_step *steps;
    size_t count;
    size_t capped; /* detections that the cap left out */
};

struct trail_rule {
    const struct matching *matching;
    uint32_t cap; /* detections for each image and class */
    enum box_size size;
};

/* One trail for each of the truth's classes, over the scope's selection, in the work's arena. */
bool trails_build(const struct scope *scope, const struct work *work, struct trail_rule rule,
                  const struct trail **trails, struct error *error);

/* The same, built once for the selection. */
bool trails_of(const struct scope *scope, struct trail_rule rule, const struct trail **trails,
               struct error *error);

/* Runs the task for each class, on one lane unless there is enough to do. */
bool trails_each(const struct work *work, size_t class_count, size_t step_count, work_task task,
                 void *data, struct error *error);
