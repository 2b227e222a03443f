#include "server/store/runs.h"

#include "server/store/rows.h"

static enum refusal check_ended(const struct job_record *record)
{
    if (!record->id) {
        return REFUSAL_NO_JOB;
    }
    return job_has_ended(record->status) ? REFUSAL_NONE : REFUSAL_NOT_ENDED;
}

static struct text read_part(struct db *db, const char *sql, const struct job_record *record)
{
    sqlite3_stmt *row = db_row(db, sql, WITH(db_integer(record->created_at)));
    return row ? db_column(db, row, 0) : (struct text){0};
}

bool store_find_run(struct store *store, struct arena *arena, const char *id, unsigned parts,
                    struct stored_run *run, enum refusal *refusal, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    db_snapshot(&db);
    *run = (struct stored_run){.record = record_find(&db, id)};
    *refusal = check_ended(&run->record);
    if (parts & RUN_DOCUMENT) {
        run->document = read_part(&db, "SELECT run FROM runs WHERE job = ?", &run->record);
    }
    if (parts & RUN_SAMPLES) {
        run->samples = read_part(&db, "SELECT samples FROM runs WHERE job = ?", &run->record);
    }
    return store_end_read(store, &db);
}

static void delete_job(struct db *db, int64_t job)
{
    db_run(db, "INSERT INTO deletions SELECT ?, id FROM jobs WHERE created_at = ?",
           WITH(db_integer(db_tick(db)), db_integer(job)));
    db_run(db, "DELETE FROM jobs WHERE created_at = ?", WITH(db_integer(job)));
}

struct deletion {
    const char *id;
    enum refusal *refusal;
};

static void delete_run(struct db *db, void *data)
{
    const struct deletion *deletion = data;
    const struct job_record record = record_find(db, deletion->id);
    db_reset(db);
    const bool has_alias =
        db_number(db, "SELECT 1 FROM aliases WHERE job = ?", WITH(db_integer(record.created_at)));
    *deletion->refusal = has_alias ? REFUSAL_ALIASED : check_ended(&record);
    if (!*deletion->refusal) {
        delete_job(db, record.created_at);
    }
}

bool store_delete_run(struct store *store, struct arena *arena, const char *id,
                      enum refusal *refusal, struct error *error)
{
    if (!store_write(store, arena, delete_run, &(struct deletion){id, refusal}, error)) {
        return false;
    }
    if (!*refusal) {
        store_announce(store, id);
    }
    return true;
}

struct expiry {
    int64_t before;
    int limit;
    int *count;
};

static void expire_runs(struct db *db, void *data)
{
    const struct expiry *expiry = data;
    int64_t job = 0;
    for (*expiry->count = 0; *expiry->count < expiry->limit; ++*expiry->count) {
        job = db_number(db,
                        "SELECT created_at FROM jobs INDEXED BY ended WHERE verdict IS NOT NULL"
                        " AND created_at > ?1 AND created_at < ?2 AND finished_at < ?2"
                        " AND NOT EXISTS (SELECT 1 FROM aliases WHERE job = created_at)"
                        " ORDER BY created_at LIMIT 1",
                        WITH(db_integer(job), db_integer(expiry->before)));
        if (job == 0) {
            return;
        }
        delete_job(db, job);
    }
}

bool store_expire_runs(struct store *store, int64_t before, int limit, int *count,
                       struct error *error)
{
    if (!store_write(store, NULL, expire_runs, &(struct expiry){before, limit, count}, error)) {
        return false;
    }
    if (*count > 0) {
        store_announce(store, NULL);
    }
    return true;
}

bool store_forget_deletions(struct store *store, int64_t before, struct error *error)
{
    return store_run(store, "DELETE FROM deletions WHERE changed_at < ?", WITH(db_integer(before)),
                     NULL, error);
}
