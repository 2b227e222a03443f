/* The API, as the HTTP layer drives it. For each request: api_begin(), api_receive() for each piece
 * of the body, api_step() until there is a reply, api_seal(), and api_end() when it has been sent
 * or the client has gone. */
#pragma once

#include "api/exchange.h"
#include "server/workers/workers.h"

struct access;

struct api {
    struct resources *resources;
    struct store *store;
    struct attempts *attempts;
    struct workers *workers;
    const struct access *access;
    struct route_statistics *statistics; /* for each route, then for requests that match none */
    uint64_t id_prefix;
    atomic_uint_fast64_t request_count;
    atomic_bool is_draining;
    atomic_size_t connection_count; /* these two are kept by the HTTP layer */
    atomic_size_t waiter_count;
};

/* It lives in the arena. NULL on failure. */
struct api *api_create(struct arena *arena, struct resources *resources, struct attempts *attempts,
                       struct workers *workers, const struct access *access, struct error *error);

/* Decides all that the headers can. There may be a reply already, from here or from api_receive(),
 * and the rest of the body is then ignored. */
void api_begin(struct exchange *exchange);
void api_receive(struct exchange *exchange, struct text bytes);

void api_step(struct exchange *exchange);

/* For a step that cannot be run or a wait that cannot be held. Each leaves a reply, or a step that
 * will not wait. */
void api_turn_away(struct exchange *exchange);
void api_refuse_wait(struct exchange *exchange);

/* Adds the headers that every reply has. */
void api_seal(struct exchange *exchange);

void api_end(struct exchange *exchange);
