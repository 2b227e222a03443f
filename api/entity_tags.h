/* ETags, and the conditional requests that use them. */
#pragma once

#include "api/call.h"

/* Whether an If-Match or If-None-Match header (or NULL) lists the tag, or is "*". */
bool entity_tag_is_listed(const char *header, const char *tag);

/* A hash of the body, or NULL when memory is short. */
const char *entity_tag_of(struct arena *arena, struct text body);

/* Gives a GET's reply its ETag, and turns it into a 304 if the client has that already. The tag is
 * `call->entity_tag` if the handler set one, and otherwise a hash of the body. */
void entity_tag_add(struct api_call *call);
