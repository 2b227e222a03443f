#include "server/http/clients.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "server/runtime/clock.h"

static const double LEAST_BYTES_PER_SECOND = 4096;

struct client {
    int socket;
    int64_t timeout;
    _Atomic int64_t deadline;
    struct client *next;
    struct client **link;
};

struct client *clients_add(struct clients *clients, int socket)
{
    struct client *client = malloc(sizeof *client);
    if (!client) {
        return NULL;
    }
    *client = (struct client){.socket = socket, .timeout = clients->timeout};
    client_expect(client, 0);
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

void clients_remove(struct clients *clients, struct client *client)
{
    pthread_mutex_lock(&clients->mutex);
    *client->link = client->next;
    if (client->next) {
        client->next->link = client->link;
    }
    pthread_mutex_unlock(&clients->mutex);
    free(client);
}

static void set_deadline(struct client *client, int64_t deadline)
{
    atomic_store_explicit(&client->deadline, deadline, memory_order_relaxed);
}

static int64_t time_for(uint64_t bytes)
{
    return clock_duration((double)bytes / LEAST_BYTES_PER_SECOND);
}

void client_expect(struct client *client, uint64_t bytes)
{
    set_deadline(client, clock_steady() + client->timeout + time_for(bytes));
}

/* Time cannot be saved up, so a fast start does not pay for a trickle afterwards. */
void client_credit(struct client *client, uint64_t bytes)
{
    const int64_t earned = atomic_load(&client->deadline) + time_for(bytes);
    const int64_t most = clock_steady() + client->timeout;
    set_deadline(client, MIN(earned, most));
}

void client_excuse(struct client *client)
{
    set_deadline(client, INT64_MAX);
}

void clients_cut_off_overdue(struct clients *clients)
{
    const int64_t now = clock_steady();
    pthread_mutex_lock(&clients->mutex);
    for (struct client *client = clients->first; client; client = client->next) {
        if (now > atomic_load_explicit(&client->deadline, memory_order_relaxed)) {
            shutdown(client->socket, SHUT_RDWR);
        }
    }
    pthread_mutex_unlock(&clients->mutex);
}
