/* The HTTP client of `assay run --server`. It retries a call while the server is busy or
 * restarting, so every call must be safe to repeat. */
#pragma once

#include "server/commands/run/state.h"
#include "server/outbound/call.h"

struct api_client {
    struct run_state *state;
    struct http_session *http;
    const char *authorization;
    bool has_answered;
};

/* What it opens is closed with the state's arena. */
bool client_open(struct api_client *server, struct run_state *state, struct error *error);

/* `call.url` is a path, or NULL if its allocation failed. False unless the status is 2xx; a problem
 * in the reply then becomes the error. */
bool client_call(struct api_client *server, struct call call, struct call_reply *reply,
                 struct error *error);

/* Likewise, and gives the reply's JSON object as a new reference. A problem that lists a job's
 * errors becomes the state's problem. */
bool client_json(struct api_client *server, struct call call, json_t **answer, struct error *error);

/* The items of every page of a list, in the state's arena. `path` has a query already. */
bool client_list(struct api_client *server, const char *path, json_t **items, struct error *error);
