/* Calls to the server of --server. Each is safe to repeat, and is repeated while the server is
 * busy or restarting. */
#pragma once

#include "server/commands/run/session.h"
#include "server/outbound/call.h"

struct api {
    struct session *session;
    struct caller *caller;
    const char *authorization;
    bool has_answered;
};

/* What it opens is closed with the session's arena. */
bool api_open(struct api *api, struct session *session, struct error *error);

/* `call.url` is a path, or NULL for want of memory. False unless the status is 2xx; a problem in
 * the reply then becomes the error. */
bool api_call(struct api *api, struct call call, struct call_reply *reply, struct error *error);

/* Likewise, and gives the reply's JSON object as a new reference. A problem that lists a job's
 * faults becomes the session's refusal. */
bool api_json(struct api *api, struct call call, json_t **answer, struct error *error);

/* The items of every page of a list, in the session's arena. `path` has a query already. */
bool api_list(struct api *api, const char *path, json_t **items, struct error *error);
