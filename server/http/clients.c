#include "server/http/clients.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "server/runtime/clock.h"

static const double LEAST_BYTES_PER_SECOND = 4096;

struct http_client {
    int socket;
    int64_t timeout;
    _Atomic int64_t deadline;
    struct http_client *next;
    struct http_client **link;
};

struct http_client *clients_add(struct http_clients *clients, int socket)
{
    struct http_client *client = malloc(sizeof *client);
    if (!client) {
        return NULL;
    }
    *client = (struct http_client){.socket = socket, .timeout = clients->timeout};
    client_set_deadline(client, 0);
    pthread_mutex_lock(&clients->mutex);
    client->next = clients->first;
    client->link = &clients->first;
    if (client->next) {
        client->next->link = &client->next;
    }
    clients->first = client;
    pthread_mutex_unlock(&clients->mutex);
    return client;
}

void clients_remove(struct http_clients *clients, struct http_client *client)
{
    pthread_mutex_lock(&clients->mutex);
    *client->link = client->next;
    if (client->next) {
        client->next->link = client->link;
    }
    pthread_mutex_unlock(&clients->mutex);
    free(client);
}

static void set_deadline(struct http_client *client, int64_t deadline)
{
    atomic_store_explicit(&client->deadline, deadline, memory_order_relaxed);
}

static int64_t time_for(uint64_t bytes)
{
    return clock_duration((double)bytes / LEAST_BYTES_PER_SECOND);
}

void client_set_deadline(struct http_client *client, uint64_t bytes)
{
    set_deadline(client, clock_steady() + client->timeout + time_for(bytes));
}

/* The deadline is never more than one timeout away, so a fast start does not allow a trickle later.
 */
void client_extend_deadline(struct http_client *client, uint64_t bytes)
{
    const int64_t earned = atomic_load(&client->deadline) + time_for(bytes);
    const int64_t most = clock_steady() + client->timeout;
    set_deadline(client, MIN(earned, most));
}

void client_clear_deadline(struct http_client *client)
{
    set_deadline(client, INT64_MAX);
}

void clients_close_overdue(struct http_clients *clients)
{
    const int64_t now = clock_steady();
    pthread_mutex_lock(&clients->mutex);
    for (struct http_client *client = clients->first; client; client = client->next) {
        if (now > atomic_load_explicit(&client->deadline, memory_order_relaxed)) {
            shutdown(client->socket, SHUT_RDWR);
        }
    }
    pthread_mutex_unlock(&clients->mutex);
}
