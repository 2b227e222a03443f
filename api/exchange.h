/* One request and its reply, in plain terms. The HTTP layer fills in the request, runs the steps
 * that it is told to, each on the right thread, and sends the reply. */
#pragma once

#include <stdint.h>

#include "core/base/buffer.h"

struct exchange;

/* Either replies or names the next step. */
typedef void (*exchange_step)(struct exchange *exchange);

enum step_thread {
    THREAD_HTTP,    /* shared by many connections, so only for steps of a few microseconds */
    THREAD_STORE,   /* for steps that may wait for the disk */
    THREAD_COMPUTE, /* for steps that may take seconds, or much memory; there are few of these */
};

struct parameter {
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
struct request {
    const char *method;
    const char *path; /* as it was sent */
    struct text segments[SEGMENT_LIMIT];
    size_t segment_count;
    struct parameter parameters[PARAMETER_LIMIT];
    size_t parameter_count;
    const char *(*header)(const struct request *request, const char *name); /* NULL if absent */
    const char *preferences; /* every Prefer header, with commas between; NULL if there is none */
    int64_t declared_bytes;  /* 0 without Content-Length */
};

struct header {
    const char *name;
    const char *value;
};

struct reply {
    int status; /* 0 until there is a reply */
    struct header headers[REPLY_HEADER_LIMIT];
    size_t header_count;
    struct text body;
    int file; /* unless it is -1, this descriptor's first `body.size` bytes are the body */
};

struct next_step {
    exchange_step step; /* NULL once there is a reply */
    enum step_thread thread;
    bool awaits_change;      /* first wait for a job to change, but no later than `wait_until` */
    const char *awaited_job; /* NULL: any */
};

struct exchange {
    struct api *api;
    struct arena *arena;
    struct request request;
    struct reply reply;
    struct next_step next;
    int64_t wait_until; /* by clock_steady() */

    /* The rest is the API's own. */
    const struct route *route;
    const char *arguments[2]; /* what stood for the route's {placeholders} */
    int64_t body_bytes;
    struct buffer body;
    struct upload *upload;
    const void *carried;  /* from one step to the next */
    const char *job_id;   /* for the log */
    const char *problem;  /* likewise */
    size_t json_failures; /* the guard's count when the step began */
    int64_t started_at;
    char id[REQUEST_ID_SIZE];
};

static inline const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return exchange->request.header(&exchange->request, name);
}

static inline void exchange_continue(struct exchange *exchange, enum step_thread thread,
                                     exchange_step step)
{
    exchange->next = (struct next_step){.step = step, .thread = thread};
}
