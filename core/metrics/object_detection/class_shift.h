/* Notices a model that numbers the truth's classes in another way, such as from 1 instead of 0. */
#pragma once

#include "core/base/context.h"
#include "core/data/boxes.h"

/* Warns, with the label_map that corrects it, if a renumbering explains the detections far better
 * than `map` does. False when memory is short. */
bool class_shift_check(const struct context *context, const struct boxes *boxes,
                       const struct class_map *map);
