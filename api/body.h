/* Receives and parses a request's JSON body.
 *
 * A large body is written to a temporary file as it arrives, so a client that stalls in the middle
 * of one holds no memory. Only the few THREAD_COMPUTE threads read such a file back. */
#pragma once

#include "api/call.h"
#include "core/base/json.h"

enum {
    BODY_IN_MEMORY_BYTES = 64 << 10
};

/* Adds the next piece. `call->body_bytes` already counts it. Replies on failure. */
void body_receive(struct api_call *call, struct text bytes);

/* True if body_parse() turns the inline data of this body into text. */
bool body_is_large(const struct api_call *call);

/* The value belongs to `owner`; a NULL owner counts as a failed allocation. NULL if it has replied
 * with an error. */
json_t *body_parse(struct api_call *call, struct arena *owner);

/* The same for an object that may have only the listed keys. The list ends with NULL. */
const json_t *body_parse_object(struct api_call *call, const char *const *keys);

/* Reads the optional member "reason". A blank one counts as none, and gives NULL. False if it has
 * replied with an error. */
bool body_read_reason(struct api_call *call, const json_t *body, const char **reason);
