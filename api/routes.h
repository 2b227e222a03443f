/* The table of routes, built from routes.def, and the matching of a request to one. */
#pragma once

#include "api/api.h"

enum route_traits {
    ROUTE_IS_OPEN = 1, /* it needs no token, and shows nothing of anyone's jobs */
    ROUTE_TAKES_JSON = 2,
    ROUTE_TAKES_UPLOAD = 4
};

struct route {
    const char *method;
    const char *path;
    const char *label; /* both together */
    api_handler handler;
    enum step_thread thread;
    unsigned traits;
    const char *parameters; /* with spaces between */
};

#define ROUTE(method, path, handler, ...) void handler(struct api_call *call);
#include "api/routes.def"
#undef ROUTE

extern const struct route routes[];
extern const size_t route_count;

/* Sets the call's route and arguments, if one matches. */
void routes_find(struct api_call *call);

/* For a request that has no route: 404, 405, or the answer to OPTIONS. */
void routes_reply_unmatched(struct api_call *call);

/* Replies and returns false unless the path and the query are text that the route understands. */
bool routes_check_target(struct api_call *call);

struct route_statistics {
    struct histogram durations;
    atomic_uint_fast64_t replies[6]; /* by the status's first digit; 0 for none */
};
