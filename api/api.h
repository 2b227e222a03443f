/* The API, as the HTTP layer drives it. For each request: api_begin(), api_receive() for each piece
 * of the body, api_step() until there is a reply, api_add_common_headers(), and api_end() when it
 * has been sent or the client has gone. */
#pragma once

#include "api/call.h"
#include "api/tokens.h"
#include "server/workers/workers.h"

struct api {
    struct resources *resources;
    struct store *store;
    struct attempts *attempts;
    struct workers *workers;
    struct tokens *tokens;               /* NULL without a token file */
    struct route_statistics *statistics; /* for each route, then for requests that match none */
    uint64_t id_prefix;
    atomic_uint_fast64_t request_count;
    atomic_bool is_draining;
    atomic_size_t connection_count; /* these two are kept by the HTTP layer */
    atomic_size_t waiter_count;
};

/* It lives in the arena. NULL on failure. */
struct api *api_create(struct arena *arena, struct resources *resources, struct attempts *attempts,
                       struct workers *workers, struct tokens *tokens, struct error *error);

/* Routes the call and checks its headers. If this or api_receive() replies, the rest of the body is
 * ignored. */
void api_begin(struct api_call *call);
void api_receive(struct api_call *call, struct text bytes);

void api_step(struct api_call *call);

/* The HTTP layer calls these when it cannot run a step, or cannot park another waiting call. Each
 * leaves a reply, or a next step that does not wait. */
void api_reply_shutting_down(struct api_call *call);
void api_refuse_wait(struct api_call *call);

/* Adds the headers that every reply has. */
void api_add_common_headers(struct api_call *call);

/* Frees the memory of a reply whose body is a file, once its headers have been copied. */
void api_free_reply(struct api_call *call);

void api_end(struct api_call *call);
