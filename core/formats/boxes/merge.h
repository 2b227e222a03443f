/* Gathers what the threads parse into one input, in file order, and groups the boxes by image. */
#pragma once

#include "core/formats/boxes/collector.h"

/* Starts the request's `threads` and `merge`, which live in the scratch arena. `input` has its
 * format and kind. */
bool box_merge_start(const struct context *scratch, struct arena *result_arena,
                     struct box_request *request, struct box_input *input, struct error *error);

/* Moves what one thread has parsed to the input. Formats call it from their append_task. */
bool box_merge_append(struct box_merge *merge, size_t thread_index, struct error *error);

/* After the last append. */
bool box_merge_finish(struct box_merge *merge, struct error *error);
