/* Parses JSON that a person wrote, such as a job, and explains the common mistakes. */
#pragma once

#include "core/base/error.h"
#include "core/base/json.h"

/* The value belongs to the arena. NULL on failure: an ERROR_INPUT gives the place and the likely
 * cause. A repeated key is such an error. */
json_t *written_json_parse(struct arena *arena, struct text text, struct error *error);
