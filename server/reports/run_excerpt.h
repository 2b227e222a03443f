/* Reads only the parts of a run's JSON that run_text.h shows. A tree of the whole run takes over
 * ten times the size of its text, and a run may hold a million values. */
#pragma once

#include "core/base/json.h"
#include "core/input/json_cursor.h"

/* Leaves out the job, the plots, and the values of classes and groups. Past the first few thousand
 * variants, slices and parts, a result or a check counts the rest under "omitted".
 * The arena owns the tree; NULL when memory is short. */
json_t *run_excerpt(struct arena *arena, struct buffer *json);

/* Adds the padding that a cursor needs after `json`, and starts one. False when memory is short. */
bool run_cursor_start(struct json_cursor *cursor, struct buffer *json, struct error *error);
