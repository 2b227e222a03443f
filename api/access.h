/* Who may call: bearer tokens, and what keeps other sites' pages from driving a local server. */
#pragma once

#include "api/call.h"
#include "server/settings.h"

struct access;

/* It lives in the arena. NULL on failure; errors never quote a token. */
const struct access *access_load(struct arena *arena, const struct settings *settings,
                                 struct error *error);

/* Replies and returns false unless the request may go on. Its route, if any, has been found. */
bool access_check(const struct access *access, struct api_call *call);

/* Lets a named origin's pages read the reply. */
void access_add_cors_headers(const struct access *access, struct api_call *call);
