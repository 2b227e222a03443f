/* Adds the wording to the JSON of a run that was stored without it. */
#pragma once

#include "core/base/buffer.h"

/* Does to the text what run_add_wording() does to a tree, unless the run has a "headline". The rest
 * of the text is copied and not parsed. A failure sticks to the buffer. */
void stored_wording_add(struct buffer *run_json);
