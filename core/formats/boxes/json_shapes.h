/* The shapes in a JSON annotation or result: `segmentation`, `keypoints` and `poly`. */
#pragma once

#include "core/formats/boxes/collector.h"
#include "core/input/json_cursor.h"

/* Reads the value at the cursor as a shape of this kind, into the thread's memory. `*shape` is left
 * alone if the value is an empty list that describes nothing. */
bool json_shape_read(struct box_thread *thread, const struct shape_kind *kind, enum box_side side,
                     struct json_cursor *cursor, struct shape **shape);

/* The box turned about its centre by so many degrees clockwise. NULL when memory is short. */
struct shape *json_shape_of_rotation(struct box_thread *thread, const struct box *box,
                                     double degrees);
