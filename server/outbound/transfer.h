/* One request and its reply, with no policy. Private to call.c, which decides what may be asked. */
#pragma once

#include "server/outbound/call.h"

/* Calls `call->url` and follows no redirect: `*location` is where one points, else NULL. It lasts
 * as long as the reply's texts. */
bool transfer_perform(struct caller *caller, const struct call *call, struct call_reply *reply,
                      const char **location, struct error *error);
