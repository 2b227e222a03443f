/* A run's warnings, without repeats and with a bounded number for each code. */
#pragma once

#include "core/base/context.h"
#include "core/base/json.h"

struct warnings *warnings_create(struct arena *arena);

/* `prefix` may be NULL. What was already said without a prefix is not said again with one. */
void warnings_add(struct warnings *warnings, enum warning_code code, const char *prefix,
                  const char *message);

/* Raises each of them again through `work`. False if any was lost for want of memory. */
bool warnings_replay(const struct warnings *warnings, const struct context *context);

/* [{"code", "message"}], or NULL if any was lost for want of memory. */
json_t *warnings_to_json(const struct warnings *warnings);
