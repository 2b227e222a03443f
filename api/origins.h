/* Which web pages may call the server: CORS, and the checks that protect a server with no tokens.
 */
#pragma once

#include "api/call.h"

/* For a server with no tokens. Replies and returns false if the request came from another site. */
bool origins_check_is_local(struct api_call *call);

/* Lets the pages of a --cors-origin read the reply. */
void origins_add_cors_headers(struct api_call *call);
