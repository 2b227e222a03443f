/* Group commit. There is one writing connection and no writing thread: the first caller to arrive
 * commits, and those that arrive meanwhile wait to go together in the next transaction, which one
 * of them commits for all. So a lone write pays no hand-over, and a crowd shares one fsync.
 *
 * Writes are applied in the order of their arrival. If a batch fails, each of its writes is tried
 * again alone, so that only the one at fault sees the error. */
#include "server/store/state.h"

struct write {
    struct db db;
    void (*apply)(struct db *db, void *data);
    void *data;
    bool needs_sync;
    pthread_cond_t woken;
    bool is_done;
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

/* Called with the mutex held, which it lets go meanwhile. */
static void commit_waiting(struct store *store)
{
    struct write *batch = reversed(store->waiting);
    store->waiting = NULL;
    store->is_committing = true;
    pthread_mutex_unlock(&store->writes_mutex);

    if (!commit(store, batch, NULL) && batch->next) {
        for (struct write *write = batch; write; write = write->next) {
            commit(store, write, write->next);
        }
    }

    pthread_mutex_lock(&store->writes_mutex);
    store->is_committing = false;
    for (struct write *write = batch; write; write = write->next) {
        write->is_done = true;
        pthread_cond_signal(&write->woken);
    }
    if (store->waiting) {
        pthread_cond_signal(&store->waiting->woken);
    }
}

static bool await_commit(struct store *store, struct write write)
{
    write.db.connection = store->writer;
    pthread_cond_init(&write.woken, NULL);
    pthread_mutex_lock(&store->writes_mutex);
    write.next = store->waiting;
    store->waiting = &write;
    while (!write.is_done && store->is_committing) {
        pthread_cond_wait(&write.woken, &store->writes_mutex);
    }
    if (!write.is_done) {
        commit_waiting(store);
    }
    pthread_mutex_unlock(&store->writes_mutex);
    pthread_cond_destroy(&write.woken);
    return !write.db.failed;
}

bool store_write(struct store *store, struct arena *arena, void (*apply)(struct db *db, void *data),
                 void *data, struct error *error)
{
    return await_commit(store, (struct write){{.arena = arena, .error = error}, apply, data,
                                              .needs_sync = true});
}

bool store_write_unsynced(struct store *store, struct arena *arena,
                          void (*apply)(struct db *db, void *data), void *data, struct error *error)
{
    return await_commit(store, (struct write){{.arena = arena, .error = error}, apply, data,
                                              .needs_sync = false});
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
