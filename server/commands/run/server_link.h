/* Calls to the server of --server. Each is safe to repeat, and is repeated while the server is
 * busy or restarting. */
#pragma once

#include "server/commands/run/session.h"
#include "server/outbound/call.h"

struct server_link {
    struct session *session;
    struct caller *caller;
    const char *authorization;
    bool has_answered;
};

/* What it opens is closed with the session's arena. */
bool server_open(struct server_link *server, struct session *session, struct error *error);

/* `call.url` is a path, or NULL for want of memory. False unless the status is 2xx; a problem in
 * the reply then becomes the error. */
bool server_call(struct server_link *server, struct call call, struct call_reply *reply,
                 struct error *error);

/* Likewise, and gives the reply's JSON object as a new reference. A problem that lists a job's
 * faults becomes the session's refusal. */
bool server_json(struct server_link *server, struct call call, json_t **answer,
                 struct error *error);

/* The items of every page of a list, in the session's arena. `path` has a query already. */
bool server_list(struct server_link *server, const char *path, json_t **items, struct error *error);
