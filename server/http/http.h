/* Serves the API over HTTP. This folder is the only one that includes microhttpd.h. */
#pragma once

#include "api/api.h"
#include "server/http/listener.h"

struct http_server;

/* Takes the listener's socket. It lives in the arena. NULL on failure. */
struct http_server *http_start(struct arena *arena, struct api *api,
                               const struct listener *listener, struct error *error);

/* Answers the requests that are waiting, gives replies a moment to leave, and stops. Accepts NULL.
 * Afterwards the store may still report changes, until the arena goes. */
void http_stop(struct http_server *http);
