/* Disconnects slow clients. libmicrohttpd's own timeout counts only silence, so a byte now and then
 * would hold a connection for ever; here each stage of a request has a deadline. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct http_client;

/* `{.mutex = PTHREAD_MUTEX_INITIALIZER, .timeout = ...}` */
struct http_clients {
    pthread_mutex_t mutex;
    int64_t timeout;
    struct http_client *first;
};

/* NULL when memory is short. The socket must stay open until clients_remove(). */
struct http_client *clients_add(struct http_clients *clients, int socket);
void clients_remove(struct http_clients *clients, struct http_client *client);

/* Sets the deadline to the timeout from now, plus the time to transfer `bytes`. */
void client_set_deadline(struct http_client *client, uint64_t bytes);

/* Moves the deadline back for `bytes` of a body that have arrived. */
void client_extend_deadline(struct http_client *client, uint64_t bytes);

/* Removes the deadline while the server works on the request. */
void client_clear_deadline(struct http_client *client);

/* Shuts down the sockets of clients that are past their deadline. Their HTTP threads close them. */
void clients_close_overdue(struct http_clients *clients);
