#include "server/store/queue.h"

#include <stdio.h>
#include <uuid.h>

#include "server/store/rows.h"

static struct job_record find_repeat(struct db *db, struct idempotency idempotency,
                                     enum refusal *refusal)
{
    sqlite3_stmt *row = NULL;
    if (idempotency.key) {
        row = db_row(
            db, "SELECT " RECORD_COLUMNS ", request_digest = ? FROM jobs WHERE idempotency_key = ?",
            WITH(db_string(idempotency.request_digest), db_string(idempotency.key)));
    }
    const bool differs = row && !sqlite3_column_int(row, RECORD_COLUMN_COUNT);
    *refusal = differs ? REFUSAL_KEY_REUSED : REFUSAL_NONE;
    return record_of_row(db, row);
}

bool store_find_repeat(struct store *store, struct arena *arena, struct idempotency idempotency,
                       struct job_record *job, enum refusal *refusal, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *job = find_repeat(&db, idempotency, refusal);
    return store_end_read(store, &db);
}

struct addition {
    const struct new_job *new_job;
    const char *id;
    struct job_record *job;
    enum refusal *refusal;
};

static enum refusal check_room_and_datasets(struct db *db, const struct new_job *job)
{
    if (db_number(db, "SELECT count FROM job_counts WHERE status = 'queued'", NULL) >=
        job->queue_limit) {
        return REFUSAL_QUEUE_FULL;
    }
    for (size_t i = 0; i < job->digest_count; i++) {
        if (!db_number(db, "SELECT 1 FROM datasets WHERE digest = ?",
                       WITH(db_string(job->digests[i])))) {
            return REFUSAL_DATASET_GONE;
        }
    }
    return REFUSAL_NONE;
}

static void add_job(struct db *db, void *data)
{
    const struct addition *addition = data;
    const struct new_job *job = addition->new_job;
    *addition->job = find_repeat(db, job->idempotency, addition->refusal);
    if (addition->job->id) {
        return;
    }
    *addition->refusal = check_room_and_datasets(db, job);
    if (*addition->refusal) {
        return;
    }
    const int64_t now = db_tick(db);
    db_run(db,
           "INSERT INTO jobs (created_at, changed_at, status, id, turn, is_small, idempotency_key,"
           " request_digest, summary) VALUES (?1, ?1, 'queued', ?, ?, ?, ?, ?, ?)",
           WITH(db_integer(now), db_string(addition->id), db_integer(now + job->handicap),
                db_integer(job->is_small), db_string(job->idempotency.key),
                db_string(job->idempotency.request_digest), db_text(job->summary)));
    db_run(db, "INSERT INTO requests VALUES (?, ?)", WITH(db_integer(now), db_text(job->request)));
    for (size_t i = 0; i < job->digest_count; i++) {
        db_run(db, "INSERT OR IGNORE INTO dataset_uses VALUES (?, ?)",
               WITH(db_integer(now), db_string(job->digests[i])));
    }
    *addition->job = (struct job_record){
        .id = addition->id, .created_at = now, .changed_at = now, .summary = job->summary};
}

bool store_add_job(struct store *store, struct arena *arena, const struct new_job *new_job,
                   struct job_record *job, enum refusal *refusal, struct error *error)
{
    char *id = ARENA_NEW(arena, char, JOB_ID_SIZE);
    if (!id) {
        return FAIL_MEMORY(error);
    }
    uuid_t uuid;
    uuid_generate_random(uuid);
    uuid_unparse_lower(uuid, id);
    if (!store_write(store, arena, add_job, &(struct addition){new_job, id, job, refusal}, error)) {
        return false;
    }
    if (job->id == id) {
        store_announce(store, id);
    }
    return true;
}

#define NEXT_IN(index, condition)                                                                  \
    "SELECT id, created_at, interruptions FROM jobs INDEXED BY " index                             \
    " WHERE status = 'queued'" condition " AND interruptions >= ? ORDER BY turn LIMIT 1"

static void claim_job(struct db *db, void *data)
{
    struct claim *claim = data;
    const char *sql =
        claim->filter.small_only ? NEXT_IN("small_queue", " AND is_small") : NEXT_IN("queue", "");
    sqlite3_stmt *row = db_row(db, sql, WITH(db_integer(claim->filter.least_interruptions)));
    struct claimed_job *job = &claim->job;
    *job = (struct claimed_job){0};
    if (!row) {
        return;
    }
    const char *id = sqlite3_column_blob(row, 0);
    snprintf(job->id, sizeof job->id, "%.*s", sqlite3_column_bytes(row, 0), id);
    job->created_at = sqlite3_column_int64(row, 1);
    job->interruptions = sqlite3_column_int64(row, 2);
    job->started_at = db_tick(db);
    sqlite3_reset(row);
    db_run(db,
           "UPDATE jobs SET status = 'running', started_at = ?1, changed_at = ?1"
           " WHERE created_at = ?",
           WITH(db_integer(job->started_at), db_integer(job->created_at)));
}

static void settle_claim(struct store *store, struct claim *claim, bool is_committed)
{
    if (!is_committed) {
        claim->job = (struct claimed_job){0};
    } else if (claim->job.id[0]) {
        store_announce(store, claim->job.id);
    }
}

bool store_claim(struct store *store, struct claim *claim, struct error *error)
{
    const bool ok = store_write_unsynced(store, NULL, claim_job, claim, error);
    settle_claim(store, claim, ok);
    return ok;
}

bool store_read_request(struct store *store, struct arena *arena, const struct job_record *job,
                        struct text *request, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    sqlite3_stmt *row = db_row(&db, "SELECT request FROM requests WHERE job = ?",
                               WITH(db_integer(job->created_at)));
    *request = row ? db_column(&db, row, 0) : (struct text){0};
    return store_end_read(store, &db);
}

struct requeue {
    bool after_crash;
    int *count;
};

/* One at a time, since the change feed needs each to have a time of its own. */
static void requeue_running(struct db *db, void *data)
{
    const struct requeue *requeue = data;
    *requeue->count = 0;
    while (db_run(db,
                  "UPDATE jobs SET status = 'queued', started_at = NULL, changed_at = ?,"
                  " interruptions = interruptions + ? WHERE created_at ="
                  " (SELECT created_at FROM jobs WHERE status = 'running' LIMIT 1)",
                  WITH(db_integer(db_tick(db)), db_integer(requeue->after_crash)))) {
        ++*requeue->count;
    }
}

bool store_requeue(struct store *store, bool after_crash, int *count, struct error *error)
{
    return store_write(store, NULL, requeue_running, &(struct requeue){after_crash, count}, error);
}

struct finish {
    const char *id;
    const struct ending *ending;
    const char *const *destinations;
    struct claim *next;
    enum refusal *refusal;
};

static void index_run(struct db *db, struct db_value job, const struct ending *ending)
{
    for (size_t i = 0; i < ending->tag_count; i++) {
        db_run(db, "INSERT OR IGNORE INTO tags VALUES (?, ?, ?, ?)",
               WITH(job, db_string(ending->tags[i]), db_string(ending->model),
                    db_string(ending->verdict)));
    }
    for (size_t i = 0; i < ending->point_count; i++) {
        db_run(db, "INSERT INTO points VALUES (?, ?, ?, ?)",
               WITH(job, db_string(ending->points[i].result), db_string(ending->model),
                    db_text(ending->points[i].point)));
    }
}

static void finish_job(struct db *db, const struct finish *finish)
{
    const struct ending *ending = finish->ending;
    const struct job_record record = record_find(db, finish->id);
    *finish->refusal = !record.id                     ? REFUSAL_NO_JOB
                       : job_has_ended(record.status) ? REFUSAL_ALREADY_ENDED
                                                      : REFUSAL_NONE;
    if (*finish->refusal) {
        return;
    }
    db_reset(db);
    const struct db_value job = db_integer(record.created_at);
    db_run(db,
           "UPDATE jobs SET finished_at = ?1, changed_at = ?1, status = ?, model = ?, verdict = ?,"
           " summary = ? WHERE created_at = ?",
           WITH(db_integer(db_tick(db)), db_string(job_status_names[ending->status]),
                db_string(ending->model), db_string(ending->verdict), db_text(ending->summary),
                job));
    db_run(db, "DELETE FROM requests WHERE job = ?", WITH(job));
    db_run(db, "INSERT INTO runs VALUES (?, ?, ?)",
           WITH(job, db_text(ending->run), db_text(ending->samples)));
    index_run(db, job, ending);
    for (size_t i = 0; finish->destinations && finish->destinations[i]; i++) {
        db_run(db,
               "INSERT INTO outbox (destination, due_at, " RECORD_COLUMNS ")"
               " SELECT ?, finished_at, " RECORD_COLUMNS " FROM jobs WHERE created_at = ?",
               WITH(db_string(finish->destinations[i]), job));
    }
}

static void finish_and_claim(struct db *db, void *data)
{
    const struct finish *finish = data;
    finish_job(db, finish);
    if (finish->next) {
        claim_job(db, finish->next);
    }
}

bool store_finish(struct store *store, struct arena *arena, const char *id,
                  const struct ending *ending, struct claim *next, enum refusal *refusal,
                  struct error *error)
{
    struct finish finish = {id, ending, store->destinations, next, refusal};
    const bool ok = store_write(store, arena, finish_and_claim, &finish, error);
    if (ok && !*refusal) {
        store_announce(store, id);
    }
    if (next) {
        settle_claim(store, next, ok);
    }
    return ok;
}
