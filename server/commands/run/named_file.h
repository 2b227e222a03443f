/* Whole files named on the command line, where "-" is standard input or output. Errors name the
 * path. */
#pragma once

#include "core/base/context.h"
#include "core/base/json.h"

/* As UTF-8 with no byte-order mark, NUL-terminated, in the context's arena. */
bool named_file_read_text(const struct context *context, const char *path, struct text *text,
                          struct error *error);

/* The value belongs to the context's arena. A repeated key is an error. */
bool named_file_read_json(const struct context *context, const char *path, json_t **value,
                          struct error *error);

/* The same for a job or a policy, whose inline data may be large. */
bool named_file_read_request(const struct context *context, const char *path, json_t **value,
                             struct error *error);

/* Replaces the file, and makes the folders above it. */
bool named_file_write(struct arena *arena, const char *path, struct text bytes,
                      struct error *error);
