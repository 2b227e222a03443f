/* One thread, with a connection of its own, sends this server's notifications and listens for the
 * others'. Each is sent after the commit that it tells of, because a NOTIFY inside a transaction
 * makes all such commits take turns. So it can be lost, and a slow poll wakes every watcher
 * regardless.
 *
 * A payload is a run of entries. Each is a topic's digit, a job's id or none, and a comma. */
#include "server/store/notifier.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/runtime/clock.h"
#include "server/runtime/files.h"
#include "server/runtime/thread.h"
#include "server/store/driver.h"
#include "server/store/postgres.h"
#include "server/store/records.h"
#include "server/store/state.h"

enum {
    PAYLOAD_SIZE = 7900, /* PostgreSQL takes under 8,000 bytes */
    POLL_PAUSE = 2000000,
    SEND_PAUSE = 2000, /* lets a busy server's notifications share a payload */
    RECONNECT_PAUSE = 200000
};

struct notifier {
    struct store *store;
    pthread_t thread;
    int wake_descriptor;
    atomic_bool is_stopping;
    pthread_mutex_t mutex; /* guards the two that follow */
    size_t size;
    char payload[PAYLOAD_SIZE];
};

void notifier_send(struct notifier *notifier, enum store_topic topic, const char *id)
{
    pthread_mutex_lock(&notifier->mutex);
    const bool was_empty = notifier->size == 0;
    if (notifier->size + JOB_ID_SIZE + 2 > PAYLOAD_SIZE) {
        notifier->size = 0; /* the slow poll makes up for it */
    }
    notifier->size += (size_t)snprintf(notifier->payload + notifier->size, JOB_ID_SIZE + 2,
                                       "%d%.*s,", topic, JOB_ID_SIZE - 1, id ? id : "");
    pthread_mutex_unlock(&notifier->mutex);
    if (was_empty) {
        eventfd_write(notifier->wake_descriptor, 1);
    }
}

static void receive(void *store, const char *payload)
{
    for (const char *end; (end = strchr(payload, ',')) && end > payload; payload = end + 1) {
        char id[JOB_ID_SIZE];
        snprintf(id, sizeof id, "%.*s", (int)(end - payload - 1), payload + 1);
        const int topic = *payload - '0';
        if (topic >= 0 && topic < TOPIC_COUNT) {
            store_notify_watchers(store, (enum store_topic)topic, id[0] ? id : NULL);
        }
    }
}

static bool send_payload(struct notifier *notifier, struct db *db)
{
    char payload[PAYLOAD_SIZE];
    eventfd_t count;
    eventfd_read(notifier->wake_descriptor, &count);
    pthread_mutex_lock(&notifier->mutex);
    const size_t size = notifier->size;
    memcpy(payload, notifier->payload, size);
    notifier->size = 0;
    pthread_mutex_unlock(&notifier->mutex);
    if (size > 0) {
        db_run(db, "SELECT pg_notify('assay', ?)", WITH(db_text((struct text){payload, size})));
    }
    return size > 0;
}

/* PostgreSQL's own timeout ends an idle transaction, but not one whose server froze in the middle
 * of sending a statement or of reading a reply. */
static void end_stalled_transactions(const struct notifier *notifier, struct db *db)
{
    db_run(db,
           "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
           " WHERE datname = current_database() AND usename = current_user"
           " AND application_name = current_setting('application_name') AND state = 'active'"
           " AND wait_event_type = 'Client' AND state_change < now() - ? * interval '1 us'",
           WITH(db_integer(notifier->store->settings.lease / 2)));
}

static void serve_connection(struct notifier *notifier, struct db *db)
{
    db_script(db, "SET synchronous_commit = off; LISTEN assay");
    for (int64_t next_poll = 0; !db->failed && !atomic_load(&notifier->is_stopping);) {
        if (clock_steady() >= next_poll) {
            end_stalled_transactions(notifier, db);
            for (int topic = 0; topic < TOPIC_COUNT; topic++) {
                store_notify_watchers(notifier->store, (enum store_topic)topic, NULL);
            }
            next_poll = clock_steady() + POLL_PAUSE;
        }
        if (send_payload(notifier, db)) {
            clock_sleep(SEND_PAUSE);
        }
        postgres_listen(db, notifier->wake_descriptor, POLL_PAUSE / 4, receive, notifier->store);
    }
    send_payload(notifier, db);
}

static void *run_notifier(void *argument)
{
    struct notifier *notifier = argument;
    const struct store *store = notifier->store;
    while (!atomic_load(&notifier->is_stopping)) {
        struct error ignored;
        struct db db = {.error = &ignored};
        db.connection = postgres_driver.open(store->target, false, store->settings.lease, &ignored);
        db.failed = !db.connection;
        serve_connection(notifier, &db);
        db_close(db.connection);
        if (db.failed) {
            clock_sleep(RECONNECT_PAUSE);
        }
    }
    return NULL;
}

struct notifier *notifier_start(struct store *store, struct error *error)
{
    struct notifier *notifier = ARENA_NEW(store->arena, struct notifier, 1);
    if (!notifier) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    notifier->store = store;
    pthread_mutex_init(&notifier->mutex, NULL);
    notifier->wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (notifier->wake_descriptor < 0) {
        (void)FAIL_ON_FILE(error, "create", "an event descriptor");
        return NULL;
    }
    if (!thread_start(&notifier->thread, run_notifier, notifier, error)) {
        close(notifier->wake_descriptor);
        return NULL;
    }
    return notifier;
}

void notifier_stop(struct notifier *notifier)
{
    if (notifier) {
        atomic_store(&notifier->is_stopping, true);
        eventfd_write(notifier->wake_descriptor, 1);
        pthread_join(notifier->thread, NULL);
        close(notifier->wake_descriptor);
    }
}
