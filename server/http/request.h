/* Converts between libmicrohttpd's requests and replies and the API's. Private to this folder. */
#pragma once

#include <microhttpd.h>

#include "api/api.h"
#include "server/runtime/task_queue.h"

struct http_request {
    struct api_call call;
    struct MHD_Connection *connection;
    struct http_client *client;
    int socket;
    uint64_t ignored_bytes; /* of a body that was refused */

    /* The dispatcher's. */
    struct dispatcher *dispatcher;
    struct task task;
    uint64_t change_seen;      /* the last change before its last step */
    struct http_request *next; /* among the waiters or the dry runs */
};

/* It lives in its call's arena. NULL when memory is short. */
struct http_request *request_create(struct api *api, struct memory_budget *memory,
                                    struct MHD_Connection *connection, const char *method,
                                    const char *path);

/* Queues the call's reply, which must last until the request is completed. */
enum MHD_Result request_respond(struct http_request *request);
