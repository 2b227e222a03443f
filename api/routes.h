/* The table of routes, built from routes.def, and the matching of a request to one. */
#pragma once

#include "api/api.h"

/* What a route's reply is about, which decides how a token's `models` limit it. */
enum route_subject {
    SUBJECT_PUBLIC,   /* nobody's data, and it needs no token */
    SUBJECT_NONE,     /* nobody's data */
    SUBJECT_SERVER,   /* everybody's data, so only for tokens that see every model */
    SUBJECT_JOB,      /* the job or run whose id is the path's first argument */
    SUBJECT_TWO_JOBS, /* those of both arguments */
    SUBJECT_OWN_JOB,  /* the same as SUBJECT_JOB, and below the role approver only one's own */
    SUBJECT_MODEL,    /* the model that the first argument names */
    SUBJECT_POLICY,   /* the policy that the first argument names */
    SUBJECT_FILTERED  /* the handler passes the caller's identity to the store, which filters */
};

enum route_body {
    BODY_NONE,
    BODY_JSON,
    BODY_UPLOAD
};

struct route {
    const char *method;
    const char *path;
    const char *label; /* both together */
    api_handler handler;
    enum token_role role; /* the least that may call it */
    enum route_subject subject;
    enum step_thread thread;
    enum route_body body;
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
