#include "server/store/runs.h"

#include "server/store/audit_rows.h"
#include "server/store/rows.h"

static enum store_status check_ended(const struct job_record *record)
{
    if (!record->id) {
        return STORE_NO_JOB;
    }
    return job_has_ended(record->status) ? STORE_OK : STORE_NOT_ENDED;
}

bool store_find_run(struct store *store, struct arena *arena, const char *id, unsigned parts,
                    struct stored_run *run, enum store_status *status, struct error *error)
{
    while (sem_wait(&store->run_readers) != 0) {
    }
    struct db db = store_begin_read(store, arena, error);
    struct db_rows *row = db_row(
        &db,
        "SELECT " RECORD_COLUMNS ", CASE WHEN ? > 0 THEN run END,"
        " CASE WHEN ? > 0 THEN samples END FROM jobs LEFT JOIN runs ON job = number"
        " WHERE id = ?",
        WITH(db_integer(parts & RUN_DOCUMENT), db_integer(parts & RUN_SAMPLES), db_string(id)));
    *run = (struct stored_run){.record = record_of_row(&db, row)};
    *status = check_ended(&run->record);
    if (row) {
        run->document = db_column(&db, row, RECORD_COLUMN_COUNT);
        run->samples = db_column(&db, row, RECORD_COLUMN_COUNT + 1);
    }
    if (run->document.data) {
        run->waivers = waivers_read(&db, run->record.number);
    }
    const bool ok = store_end_read(store, &db);
    sem_post(&store->run_readers);
    return ok;
}

static void delete_job(struct db *db, const struct job_record *job)
{
    db_run(db, "INSERT INTO deletions VALUES (next_sequence(), ?, ?)",
           WITH(db_string(job->id), db_string(job->model)));
    db_run(db, "DELETE FROM jobs WHERE number = ?", WITH(db_integer(job->number)));
    counts_move(db, db_string(job->model).text, job->status, JOB_ABSENT);
    db_run(db,
           "DELETE FROM job_counts WHERE model = ?1 AND (SELECT sum(queued + running + completed"
           " + failed + cancelled) FROM job_counts WHERE model = ?1) = 0",
           WITH(db_string(job->model)));
}

struct run_deletion {
    const char *id;
    const char *actor;
    enum store_status *status;
};

static void delete_run(struct db *db, void *data)
{
    const struct run_deletion *deletion = data;
    const struct job_record job = record_find(db, deletion->id);
    const bool has_alias =
        db_number(db, "SELECT 1 FROM aliases WHERE job = ?", WITH(db_integer(job.number)));
    const bool was_promoted =
        db_number(db, "SELECT 1 FROM promotions WHERE job = ? AND under_policy = 1",
                  WITH(db_integer(job.number)));
    *deletion->status = was_promoted ? STORE_PROMOTED
                        : has_alias  ? STORE_ALIASED
                                     : check_ended(&job);
    if (!*deletion->status) {
        delete_job(db, &job);
        event_insert_for_job(db, EVENT_RUN_DELETED, deletion->actor, job.id, job.model);
    }
}

bool store_delete_run(struct store *store, struct arena *arena, const char *id, const char *actor,
                      enum store_status *status, struct error *error)
{
    if (!store_write(store, arena, delete_run, &(struct run_deletion){id, actor, status}, error)) {
        return false;
    }
    if (!*status) {
        store_announce(store, TOPIC_JOB_CHANGED, id);
    }
    return true;
}

#define EXPIRED_RUNS                                                                               \
    "SELECT " RECORD_COLUMNS " FROM jobs WHERE finished_at < ?1"                                   \
    " AND NOT EXISTS (SELECT 1 FROM aliases WHERE job = number)"                                   \
    " AND NOT EXISTS (SELECT 1 FROM promotions WHERE job = number AND under_policy = 1) AND "

struct run_expiry {
    int64_t age;
    int limit;
    int *count;
};

/* The second range holds the jobs that were submitted after the clock had been set back. */
static void expire_runs(struct db *db, void *data)
{
    const struct run_expiry *expiry = data;
    const int64_t before = db_number(db, "SELECT clock_now()", NULL) - expiry->age;
    struct db_rows *rows = db_query(
        db,
        EXPIRED_RUNS "number < ?1 AND number <= created_at + 1000000 UNION ALL " EXPIRED_RUNS
                     "number > created_at + 1000000 AND created_at < ?1 LIMIT ?2",
        WITH(db_integer(before), db_integer(expiry->limit)));
    const struct job_list list = record_read_list(db, rows, (size_t)expiry->limit);
    for (size_t i = 0; i < list.count; i++) {
        delete_job(db, &list.items[i]);
    }
    *expiry->count = (int)list.count;
}

bool store_expire_runs(struct store *store, struct arena *arena, int64_t age, int limit, int *count,
                       struct error *error)
{
    if (!store_write(store, arena, expire_runs, &(struct run_expiry){age, limit, count}, error)) {
        return false;
    }
    if (*count > 0) {
        store_announce(store, TOPIC_JOB_CHANGED, NULL);
    }
    return true;
}

bool store_forget_deletions(struct store *store, int64_t age, struct error *error)
{
    return store_run(store, "DELETE FROM deletions WHERE change < (SELECT clock_now() - ?)",
                     WITH(db_integer(age)), NULL, error);
}
