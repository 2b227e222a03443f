/* Parses a large job or policy without building a tree of its inline data. jansson needs about 60
 * times the size of the text for a list of small rows. */
#pragma once

#include "core/base/json.h"
#include "core/input/stream.h"

enum {
    LARGE_REQUEST_BYTES = 1 << 20,
    REQUEST_VALUE_LIMIT = 500000 /* JSON values outside inline "rows" and "json" */
};

/* Each ref {"rows": LIST} or {"json": VALUE} becomes {"text": "the same JSON, without blanks"},
 * which reads the same. A zero byte and STREAM_PADDING readable bytes must follow `text`.
 *
 * The value belongs to the arena. NULL on failure; an ERROR_INPUT gives the line and column. */
json_t *large_request_parse(struct arena *arena, struct text text, struct error *error);
