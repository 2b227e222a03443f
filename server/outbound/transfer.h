/* Makes one HTTP request with libcurl. Only call.c uses it, after checking that the URL is allowed.
 */
#pragma once

#include "server/outbound/call.h"

/* Calls `call->url` and follows no redirect: `*location` is where one points, else NULL. It lasts
 * as long as the reply's texts. */
bool transfer_perform(struct http_session *http, const struct call *call, struct call_reply *reply,
                      const char **location, struct error *error);
