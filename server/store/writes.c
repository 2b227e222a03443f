/* Group commit. One thread writes. The writes that arrive during a commit go together in the next
 * transaction, and so do those that arrive while it is open, so that many share one fsync. Callers
 * do not commit for each other, because a worker runs at a low priority and would keep the rest
 * waiting whenever it lost its core.
 *
 * Writes are applied in the order of their arrival. If a batch fails, each of its writes is tried
 * again alone, so that only the one at fault sees the error. */
#include <semaphore.h>

#include "server/runtime/thread.h"
#include "server/store/driver.h"
#include "server/store/state.h"

struct pending_write {
    struct db db;
    write_function apply;
    void *data;
    unsigned flags; /* enum transaction_flags */
    sem_t done;
    struct pending_write *next;
};

enum commit_result {
    COMMIT_DONE,
    COMMIT_ROLLED_BACK,
    COMMIT_UNKNOWN,    /* the connection was lost before the reply came */
    COMMIT_UNAVAILABLE /* no transaction could begin, so trying again at once is useless */
};

static bool connect_writer(struct store *store, struct error *error)
{
    if (atomic_load(&store->is_damaged)) {
        return FAIL_AS(
            error, ERROR_SYSTEM,
            "the database is damaged, so nothing more is written; the log has the cause");
    }
    if (!store->writer || !store->driver->is_usable(store->writer)) {
        db_close(store->writer);
        store->writer = store->driver->open(store->target, true, store->settings.lease, error);
    }
    atomic_store(&store->is_unreachable, !store->writer && error->kind == ERROR_SYSTEM);
    return store->writer != NULL;
}

/* Called with the mutex held. Takes the waiting writes, oldest first. */
static struct pending_write *take_waiting(struct store *store)
{
    struct pending_write *batch = NULL;
    while (store->waiting) {
        struct pending_write *write = store->waiting;
        store->waiting = write->next;
        write->next = batch;
        batch = write;
    }
    return batch;
}

static unsigned flags_of(const struct pending_write *first, const struct pending_write *end)
{
    unsigned flags = 0;
    for (const struct pending_write *write = first; write != end; write = write->next) {
        flags |= write->flags;
    }
    return flags;
}

/* The writes that came since a transaction began, unless one needs more than its `flags` give. */
static struct pending_write *take_latecomers(struct store *store, unsigned flags)
{
    pthread_mutex_lock(&store->writes_mutex);
    struct pending_write *batch =
        flags_of(store->waiting, NULL) & ~flags ? NULL : take_waiting(store);
    pthread_mutex_unlock(&store->writes_mutex);
    return batch;
}

/* Commits the writes from `first` up to `end`. A failure is left in the first one. Unless this is
 * a retry, latecomers are added to the list; each caller waits for its write, so they run out. */
static enum commit_result commit(struct store *store, struct pending_write *first,
                                 const struct pending_write *end)
{
    struct db *db = &first->db;
    db->failed = !connect_writer(store, db->error);
    if (db->failed) {
        return COMMIT_UNAVAILABLE;
    }
    const unsigned flags = flags_of(first, end);
    db->connection = store->writer;
    store->driver->begin(db, flags);
    for (struct pending_write *write = first; write && write != end && !db->failed;
         write = write->next) {
        write->db.connection = store->writer;
        write->db.failed = false;
        write->apply(&write->db, write->data);
        if (write->db.failed && write != first) {
            db_fail(db, write->db.error->kind, "%s", write->db.error->message);
        }
        if (!write->next && !db->failed && !db->is_retry) {
            write->next = take_latecomers(store, flags);
        }
    }
    const bool was_sent = !db->failed;
    const bool proves_writable = was_sent && store->driver->commit(db);
    const bool is_connected = !db->failed || store->driver->is_usable(store->writer);
    store->driver->release(db);
    store_note_damage(store, db);
    if (proves_writable) {
        atomic_store(&store->is_writable, true);
    }
    return !db->failed                 ? COMMIT_DONE
           : was_sent && !is_connected ? COMMIT_UNKNOWN
                                       : COMMIT_ROLLED_BACK;
}

/* An exclusive write may record an event, so it is not repeated if it might have been committed. */
static void commit_batch(struct store *store, struct pending_write *batch)
{
    const enum commit_result result = commit(store, batch, NULL);
    struct error cause = result == COMMIT_DONE ? (struct error){0} : *batch->db.error;
    bool may_help = result != COMMIT_UNAVAILABLE && (batch->next || store_is_shared(store));
    while (batch) {
        struct pending_write *write = batch;
        batch = write->next;
        const bool is_safe = result != COMMIT_UNKNOWN || !(write->flags & TRANSACTION_EXCLUSIVE);
        if (result != COMMIT_DONE && may_help && is_safe) {
            write->db.is_retry = true;
            /* Each try to connect may take seconds, so one that fails answers for the rest. */
            if (commit(store, write, batch) == COMMIT_UNAVAILABLE) {
                may_help = false;
                cause = *write->db.error;
            }
        } else if (result != COMMIT_DONE) {
            *write->db.error = cause;
            write->db.failed = true;
        }
        if (write->db.failed && write->db.error->kind == ERROR_SYSTEM) {
            atomic_store(&store->is_writable, false);
        }
        sem_post(&write->done);
    }
}

/* The waiting writes, oldest first. NULL once the store is closing. */
static struct pending_write *take_batch(struct store *store)
{
    pthread_mutex_lock(&store->writes_mutex);
    while (!store->waiting && store->is_writing) {
        pthread_cond_wait(&store->write_arrived, &store->writes_mutex);
    }
    struct pending_write *batch = take_waiting(store);
    pthread_mutex_unlock(&store->writes_mutex);
    return batch;
}

static void *commit_batches(void *store)
{
    for (struct pending_write *batch = take_batch(store); batch; batch = take_batch(store)) {
        commit_batch(store, batch);
    }
    return NULL;
}

bool store_start_writing(struct store *store, struct error *error)
{
    store->is_writing = true;
    if (!thread_start(&store->writing_thread, commit_batches, store, error)) {
        store->is_writing = false;
        return false;
    }
    return true;
}

void store_stop_writing(struct store *store)
{
    if (!store->is_writing) {
        return;
    }
    pthread_mutex_lock(&store->writes_mutex);
    store->is_writing = false;
    pthread_cond_signal(&store->write_arrived);
    pthread_mutex_unlock(&store->writes_mutex);
    pthread_join(store->writing_thread, NULL);
}

static bool await_commit(struct store *store, struct db db, write_function apply, void *data,
                         unsigned flags)
{
    struct pending_write write = {.db = db, .apply = apply, .data = data, .flags = flags};
    sem_init(&write.done, 0, 0);
    pthread_mutex_lock(&store->writes_mutex);
    write.next = store->waiting;
    store->waiting = &write;
    pthread_mutex_unlock(&store->writes_mutex);
    pthread_cond_signal(&store->write_arrived);
    while (sem_wait(&write.done) != 0) {
    }
    sem_destroy(&write.done);
    return !write.db.failed;
}

bool store_write(struct store *store, struct arena *arena, write_function apply, void *data,
                 struct error *error)
{
    return await_commit(store, (struct db){.arena = arena, .error = error}, apply, data,
                        TRANSACTION_EXCLUSIVE | TRANSACTION_SYNCED);
}

bool store_write_concurrent(struct store *store, struct arena *arena, write_function apply,
                            void *data, struct error *error)
{
    return await_commit(store, (struct db){.arena = arena, .error = error}, apply, data,
                        TRANSACTION_SYNCED);
}

bool store_write_unsynced(struct store *store, struct arena *arena, write_function apply,
                          void *data, struct error *error)
{
    return await_commit(store, (struct db){.arena = arena, .error = error}, apply, data, 0);
}

struct single_statement {
    const char *sql;
    const struct db_value *values;
    int count;
};

static void run_statement(struct db *db, void *data)
{
    struct single_statement *statement = data;
    statement->count = db_change(db, statement->sql, statement->values);
}

bool store_run(struct store *store, const char *sql, const struct db_value *values, int *count,
               struct error *error)
{
    struct single_statement statement = {.sql = sql, .values = values};
    const bool ok = store_write_concurrent(store, NULL, run_statement, &statement, error);
    if (count) {
        *count = ok ? statement.count : 0;
    }
    return ok;
}

/* A store that is well is spared the write. */
static void probe(struct db *db, void *store)
{
    if (!store_is_writable(store)) {
        db_run(db, "INSERT INTO deletions (change, id) VALUES (0, '')", NULL);
        db_run(db, "DELETE FROM deletions WHERE change = 0", NULL);
    }
}

bool store_probe(struct store *store, struct error *error)
{
    return store_write_concurrent(store, NULL, probe, store, error);
}
