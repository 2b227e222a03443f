/* One API call: a request and its reply, independent of the HTTP library. The HTTP layer fills in
 * the request, runs each step of the handler on the thread that the step asks for, and sends the
 * reply. */
#pragma once

#include <stdint.h>

#include "core/base/buffer.h"
#include "server/store/records.h"

struct api_call;

/* One step of handling a call. It either replies or sets the next step. */
typedef void (*api_handler)(struct api_call *call);

enum step_thread {
    THREAD_HTTP,    /* shared by many connections, so only for steps of a few microseconds */
    THREAD_LOOKUP,  /* for reading one row: THREAD_HTTP, unless the database is across a network */
    THREAD_STORE,   /* for steps that may wait for the disk */
    THREAD_FILE,    /* for steps that hash an upload or wait for S3, which may take minutes */
    THREAD_COMPUTE, /* for steps that may take seconds, or much memory; there are few of these */
    THREAD_DRY_RUN, /* for dry runs, which may take minutes and so must not hold the others */
    THREAD_KIND_COUNT
};

struct query_parameter {
    struct text name;
    struct text value;
};

enum {
    SEGMENT_LIMIT = 8,
    PARAMETER_LIMIT = 32,
    REPLY_HEADER_LIMIT = 16,
    REQUEST_ID_SIZE = 65
};

/* Texts are decoded and NUL-terminated. Counts may exceed the limits; the arrays stop there. */
struct api_request {
    const char *method;
    const char *path; /* as it was sent */
    struct text segments[SEGMENT_LIMIT];
    size_t segment_count;
    struct query_parameter parameters[PARAMETER_LIMIT];
    size_t parameter_count;
    const char *(*header)(const struct api_request *request, const char *name); /* NULL if absent */
    const char *preferences; /* every Prefer header, with commas between; NULL if there is none */
    int64_t declared_bytes;  /* 0 without Content-Length */
};

struct api_header {
    const char *name;
    const char *value;
};

struct api_reply {
    int status; /* 0 until there is a reply */
    struct api_header headers[REPLY_HEADER_LIMIT];
    size_t header_count;
    struct text body;
    int file; /* unless it is -1, this descriptor's first `body.size` bytes are the body */
};

struct next_step {
    api_handler step; /* NULL once there is a reply */
    enum step_thread thread;
    bool awaits_change;      /* first wait, but no later than `wait_until` */
    const char *awaited_job; /* wait for this job to end; if it is NULL, for any job to change */
};

struct api_call {
    struct api *api;
    struct arena *request_arena; /* lasts as long as the call */
    struct arena *arena;         /* for handlers: that one, or a scratch arena of it */
    struct api_request request;
    struct api_reply reply;
    struct next_step next;
    int64_t wait_until;       /* by clock_steady() */
    atomic_bool is_abandoned; /* set during a THREAD_DRY_RUN step if the client has gone */

    /* The rest is the API's own. */
    const struct route *route;
    const char *arguments[2];        /* the values of the route's {placeholders} */
    const struct identity *identity; /* NULL on a route that needs no token */
    unsigned token_generation;       /* of the tokens in which `identity` was found */
    struct job_record job;           /* the one in the path, if checking access read it */
    bool hides_holdout;              /* in the run that was read: see holdout.h */
    const char *entity_tag;          /* see entity_tags.h */
    int64_t body_bytes;
    struct buffer body;
    int body_file; /* holds a large body in place of `body`; otherwise -1 */
    struct upload *upload;
    const void *state;    /* passed from one step to the next */
    const char *job_id;   /* for the log */
    const char *problem;  /* likewise */
    size_t json_failures; /* the guard's count when the step began */
    int64_t started_at;
    char id[REQUEST_ID_SIZE];
};

static inline const char *api_request_header(const struct api_call *call, const char *name)
{
    return call->request.header(&call->request, name);
}

static inline void api_continue(struct api_call *call, enum step_thread thread, api_handler step)
{
    call->next = (struct next_step){.step = step, .thread = thread};
}
