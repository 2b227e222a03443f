/* Group commit. One thread writes. The writes that arrive during a commit go together in the next
 * transaction, so a crowd shares one fsync. Callers do not commit for each other, because a worker
 * runs at a low priority and would keep the rest waiting whenever it lost its core.
 *
 * Writes are applied in the order of their arrival. If a batch fails, each of its writes is tried
 * again alone, so that only the one at fault sees the error. */
#include <semaphore.h>

#include "server/runtime/thread.h"
#include "server/store/state.h"

struct write {
    struct db db;
    void (*apply)(struct db *db, void *data);
    void *data;
    bool needs_sync;
    sem_t done;
    struct write *next;
};

static void choose_syncing(struct store *store, struct write *first, const struct write *end)
{
    bool needs_sync = false;
    for (const struct write *write = first; write != end; write = write->next) {
        needs_sync = needs_sync || write->needs_sync;
    }
    const enum syncing wanted = needs_sync ? SYNCING_ON : SYNCING_OFF;
    if (store->syncing != wanted) {
        db_script(&first->db,
                  needs_sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
        store->syncing = first->db.failed ? SYNCING_UNKNOWN : wanted;
    }
}

/* Commits the writes from `first` up to `end`. */
static bool commit(struct store *store, struct write *first, const struct write *end)
{
    const int64_t changes_before = sqlite3_total_changes64(store->writer->handle);
    first->db.failed = false;
    choose_syncing(store, first, end);
    db_run(&first->db, "BEGIN IMMEDIATE", NULL);
    bool ok = !first->db.failed;
    for (struct write *write = first; ok && write != end; write = write->next) {
        write->db.failed = false;
        write->apply(&write->db, write->data);
        ok = !write->db.failed;
    }
    if (ok) {
        db_reset(&first->db);
        db_run(&first->db, "COMMIT", NULL);
        ok = !first->db.failed;
    }
    db_release(&first->db);
    /* A transaction that changed nothing, or lacked memory, says nothing about the disk. */
    if (ok ? sqlite3_total_changes64(store->writer->handle) != changes_before
           : first->db.failed && first->db.error->kind == ERROR_SYSTEM) {
        atomic_store(&store->is_writable, ok);
    }
    return ok;
}

static struct write *reversed(struct write *list)
{
    struct write *result = NULL;
    while (list) {
        struct write *next = list->next;
        list->next = result;
        result = list;
        list = next;
    }
    return result;
}

/* NULL once the store is closing. */
static struct write *take_batch(struct store *store)
{
    pthread_mutex_lock(&store->writes_mutex);
    while (!store->waiting && store->is_writing) {
        pthread_cond_wait(&store->write_arrived, &store->writes_mutex);
    }
    struct write *batch = store->waiting;
    store->waiting = NULL;
    pthread_mutex_unlock(&store->writes_mutex);
    return reversed(batch);
}

static void *commit_batches(void *store)
{
    for (struct write *batch = take_batch(store); batch; batch = take_batch(store)) {
        const bool needs_retries = !commit(store, batch, NULL) && batch->next;
        while (batch) {
            struct write *write = batch;
            batch = write->next;
            if (needs_retries) {
                commit(store, write, batch);
            }
            sem_post(&write->done);
        }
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

static bool await_commit(struct store *store, struct write write)
{
    write.db.connection = store->writer;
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

bool store_write(struct store *store, struct arena *arena, void (*apply)(struct db *db, void *data),
                 void *data, struct error *error)
{
    return await_commit(
        store, (struct write){{.arena = arena, .error = error}, apply, data, .needs_sync = true});
}

bool store_write_unsynced(struct store *store, struct arena *arena,
                          void (*apply)(struct db *db, void *data), void *data, struct error *error)
{
    return await_commit(
        store, (struct write){{.arena = arena, .error = error}, apply, data, .needs_sync = false});
}

struct statement {
    const char *sql;
    const struct db_value *values;
    int count;
};

static void run_statement(struct db *db, void *data)
{
    struct statement *statement = data;
    statement->count = db_run(db, statement->sql, statement->values);
}

bool store_run(struct store *store, const char *sql, const struct db_value *values, int *count,
               struct error *error)
{
    struct statement statement = {.sql = sql, .values = values};
    const bool ok = store_write(store, NULL, run_statement, &statement, error);
    if (count) {
        *count = statement.count;
    }
    return ok;
}

bool store_is_writable(const struct store *store)
{
    return atomic_load(&store->is_writable);
}

/* SQLite skips an update that leaves a row as it was, so the count goes up and down again. */
static void rewrite_counts(struct db *db, void *unused)
{
    (void)unused;
    db_run(db, "UPDATE job_counts SET count = count + 1", NULL);
    db_run(db, "UPDATE job_counts SET count = count - 1", NULL);
}

bool store_probe(struct store *store, struct error *error)
{
    return store_write(store, NULL, rewrite_counts, NULL, error);
}
