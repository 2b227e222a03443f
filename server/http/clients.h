/* Cuts off slow clients. libmicrohttpd's own timeout counts only silence, so a byte now and then
 * would hold a connection for ever; here each stage of a request has a deadline. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct client;

/* `{.mutex = PTHREAD_MUTEX_INITIALIZER, .timeout = ...}` */
struct clients {
    pthread_mutex_t mutex;
    int64_t timeout;
    struct client *first;
};

/* NULL when memory is short. The socket must stay open until clients_remove(). */
struct client *clients_add(struct clients *clients, int socket);
void clients_remove(struct clients *clients, struct client *client);

/* The client has the timeout from now, and more for each byte that must first cross. */
void client_expect(struct client *client, uint64_t bytes);

/* Bytes of a body have come, which earns the client more time. */
void client_credit(struct client *client, uint64_t bytes);

/* It is the server's turn, so the client has no deadline. */
void client_excuse(struct client *client);

/* Shuts the sockets of the overdue, which makes their threads close them. */
void clients_cut_off_overdue(struct clients *clients);
