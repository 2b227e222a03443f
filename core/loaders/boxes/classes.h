/* Makes classes of the truth's labels, and names a model's labels. */
#pragma once

#include "core/formats/boxes/input.h"

/* The classes are COCO's categories, else those of the `classes` option, and then whatever other
 * labels there are. Each object's label becomes its class. */
bool box_classes_build(const struct context *context, struct box_input *truth,
                       const struct config *options, struct box_classes *classes,
                       struct unlisted_objects *unlisted, struct error *error);

/* One for each of the detections' labels; NULL when memory is short. */
struct box_label *box_labels_build(struct arena *arena, const struct box_input *predictions,
                                   const struct config *options, const struct box_classes *classes);

/* The dataset's spelling of a class that a threshold names; else `written`. */
struct text box_class_name(const struct dataset *dataset, struct text written);

/* Orders integers of any length by value. */
int box_integers_compare(struct text a, struct text b);
