/* Writes a check's `reason`: what was measured, where, against which limit, and why it is na. */
#pragma once

#include "core/job/verdict/check_part.h"

void reason_write(const struct check *check, const struct check_part *part, struct buffer *out);

/* If the data lacks the part's class or group, adds some of those that it has. */
void reason_suggest(const struct check *check, const struct check_part *part, struct buffer *out);
