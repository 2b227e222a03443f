/* Claims, leases and the end of a job. A job's row in `queue` is always written first, so that row
 * decides between a finish, a cancel and a lapsed lease that come at once. */
#include "server/store/queue.h"

#include <stdio.h>

#include "server/store/audit_rows.h"
#include "server/store/rows.h"

#define NEXT_WAITING(condition)                                                                    \
    "SELECT job, attempt + 1, lost_leases, (SELECT id FROM jobs WHERE number = job),"              \
    " (SELECT model FROM jobs WHERE number = job) FROM queue"                                      \
    " WHERE owner IS NULL" condition " AND lost_leases <= ? ORDER BY round, job LIMIT 1"

#define HELD "job = ?1 AND attempt = ?2 AND owner = ?3"
#define HELD_VALUES(store, lease)                                                                  \
    db_integer((lease).job), db_integer((lease).attempt), db_string((store)->server_name)

/* A lease that ends further ahead than --lease allows was granted while the clock was ahead. */
#define LAPSED                                                                                     \
    "owner IS NOT NULL AND lease_until NOT BETWEEN clock_now() AND clock_now() + 3600000000"

struct claiming {
    const struct store *store;
    struct claim *claim;
};

static void claim_job(struct db *db, void *data)
{
    const struct claiming *claiming = data;
    struct claim *claim = claiming->claim;
    struct db_rows *row =
        db_row(db,
               claim->quick_only ? DB_CLAIMING(db, NEXT_WAITING(" AND is_long = 0"))
                                 : DB_CLAIMING(db, NEXT_WAITING("")),
               WITH(db_integer(claim->most_lost_leases)));
    claim->lease = (struct lease){0};
    if (!row) {
        return;
    }
    claim->lease = (struct lease){db_column_integer(db, row, 0), db_column_integer(db, row, 1)};
    claim->lost_leases = db_column_integer(db, row, 2);
    const struct text id = db_column_borrowed(db, row, 3);
    snprintf(claim->id, sizeof claim->id, "%.*s", (int)id.size, id.data ? id.data : "");
    db_run(db,
           "UPDATE queue SET attempt = ?2, owner = ?3, lease_until = clock_now() + ?4,"
           " progress = 0, stage = NULL WHERE job = ?1",
           WITH(HELD_VALUES(claiming->store, claim->lease),
                db_integer(claiming->store->settings.lease)));
    db_run(db,
           "UPDATE jobs SET status = 'running', started_at = clock_now(), change = next_sequence()"
           " WHERE number = ?",
           WITH(db_integer(claim->lease.job)));
    counts_move(db, db_column_borrowed(db, row, 4), JOB_QUEUED, JOB_RUNNING);
}

static void settle_claim(struct store *store, struct claim *claim, bool is_committed)
{
    if (!is_committed) {
        claim->lease = (struct lease){0};
    } else if (claim->lease.job) {
        store_announce(store, TOPIC_JOB_CHANGED, claim->id);
    }
}

bool store_claim(struct store *store, struct claim *claim, struct error *error)
{
    const bool ok =
        store_write_unsynced(store, NULL, claim_job, &(struct claiming){store, claim}, error);
    settle_claim(store, claim, ok);
    return ok;
}

bool store_read_request(struct store *store, struct arena *arena, const char *id,
                        struct job_record *job, struct text *request, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_rows *row = db_row(&db,
                                 "SELECT " RECORD_COLUMNS ", (SELECT request FROM requests"
                                 " WHERE job = number) FROM jobs WHERE id = ?",
                                 WITH(db_string(id)));
    *job = record_of_row(&db, row);
    *request = row ? db_column(&db, row, RECORD_COLUMN_COUNT) : (struct text){0};
    return store_end_read(store, &db);
}

struct renewal {
    const struct store *store;
    struct heartbeat *heartbeats;
    size_t count;
};

static void renew_leases(struct db *db, void *data)
{
    const struct renewal *renewal = data;
    for (size_t i = 0; i < renewal->count; i++) {
        struct heartbeat *heartbeat = &renewal->heartbeats[i];
        /* A long stage may have been cut inside a character. */
        struct text stage = text_of(heartbeat->progress.stage);
        stage.size = text_utf8_prefix(stage);
        heartbeat->is_lost = !db_change(
            db,
            "UPDATE queue SET lease_until = clock_now() + ?4, progress = ?5, stage = ?6"
            " WHERE " HELD,
            WITH(HELD_VALUES(renewal->store, heartbeat->lease),
                 db_integer(renewal->store->settings.lease),
                 db_integer((int64_t)(heartbeat->progress.fraction * 1000)), db_text(stage)));
    }
}

bool store_renew_leases(struct store *store, struct heartbeat *heartbeats, size_t count,
                        struct error *error)
{
    return store_write_unsynced(store, NULL, renew_leases,
                                &(struct renewal){store, heartbeats, count}, error);
}

static void mark_queued(struct db *db, struct db_value job)
{
    db_run(db,
           "UPDATE jobs SET status = 'queued', started_at = NULL, change = next_sequence()"
           " WHERE number = ?",
           WITH(job));
    struct db_rows *row = db_row(db, "SELECT model FROM jobs WHERE number = ?", WITH(job));
    counts_move(db, db_column_borrowed(db, row, 0), JOB_RUNNING, JOB_QUEUED);
}

/* A job that was interrupted has had its turn, so it goes to the front. */
#define FRONT_ROUND                                                                                \
    "coalesce((SELECT round FROM queue WHERE owner IS NULL ORDER BY round, job LIMIT 1), 0)"

struct lease_release {
    const struct store *store;
    struct lease lease;
    bool is_long;
};

static void release_lease(struct db *db, void *data)
{
    const struct lease_release *release = data;
    if (db_change(db,
                  release->is_long ? "UPDATE queue SET owner = NULL, is_long = 1 WHERE " HELD
                                   : "UPDATE queue SET owner = NULL, round = " FRONT_ROUND
                                     " WHERE " HELD,
                  WITH(HELD_VALUES(release->store, release->lease)))) {
        mark_queued(db, db_integer(release->lease.job));
    }
}

bool store_release(struct store *store, struct lease lease, bool is_long, struct error *error)
{
    if (!store_write_concurrent(store, NULL, release_lease,
                                &(struct lease_release){store, lease, is_long}, error)) {
        return false;
    }
    store_announce(store, TOPIC_JOB_QUEUED, NULL);
    return true;
}

static void requeue_lapsed(struct db *db, void *data)
{
    int *count = data;
    *count = 0;
    for (int64_t job;
         (job = db_number(db, DB_CLAIMING(db, "SELECT job FROM queue WHERE " LAPSED " LIMIT 1"),
                          NULL));
         ++*count) {
        db_run(db,
               "UPDATE queue SET owner = NULL, lost_leases = lost_leases + 1,"
               " round = " FRONT_ROUND " WHERE job = ?",
               WITH(db_integer(job)));
        mark_queued(db, db_integer(job));
    }
}

bool store_requeue_lapsed(struct store *store, int *count, struct error *error)
{
    if (!store_write_concurrent(store, NULL, requeue_lapsed, count, error)) {
        return false;
    }
    if (*count > 0) {
        store_announce(store, TOPIC_JOB_QUEUED, NULL);
    }
    return true;
}

/* The job has already left the queue. It ends no earlier than it began, whatever the clock did. */
static void insert_run(struct db *db, const struct store *store, const struct job_record *job,
                       const struct run_record *run)
{
    const struct db_value number = db_integer(job->number);
    const struct db_value model = db_string(job->model);
    db_run(db,
           "UPDATE jobs SET finished_at = CASE WHEN started_at > clock_now() THEN started_at"
           " ELSE clock_now() END, change = next_sequence(), status = ?, verdict = ?, summary = ?"
           " WHERE number = ?",
           WITH(db_string(job_status_names[run->status]), db_string(run->verdict),
                db_text(run->summary), number));
    db_run(db, "DELETE FROM requests WHERE job = ?", WITH(number));
    db_run(db, "INSERT INTO runs VALUES (?, ?, ?)",
           WITH(number, db_text(run->run), db_text(run->samples)));
    for (size_t i = 0; i < run->tag_count; i++) {
        db_run(db, "INSERT INTO tags VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
               WITH(number, db_string(run->tags[i]), model, db_string(run->verdict)));
    }
    for (size_t i = 0; job->model && i < run->point_count; i++) {
        db_run(
            db, "INSERT INTO points VALUES (?, ?, ?, ?)",
            WITH(number, db_string(run->points[i].result), model, db_text(run->points[i].point)));
    }
    for (size_t i = 0; store->destinations && store->destinations[i]; i++) {
        db_run(db,
               "INSERT INTO outbox (destination, due_at, " RECORD_COLUMNS ")"
               " SELECT ?, clock_now(), " RECORD_COLUMNS " FROM jobs WHERE number = ?",
               WITH(db_string(store->destinations[i]), number));
    }
}

struct job_end {
    const struct store *store;
    const struct job_record *job;
    struct lease lease;
    const struct run_record *run;
    struct claim *next;
    enum store_status *status;
};

static void finish_and_claim(struct db *db, void *data)
{
    const struct job_end *end = data;
    const bool is_held =
        db_change(db, "DELETE FROM queue WHERE " HELD, WITH(HELD_VALUES(end->store, end->lease)));
    *end->status = is_held ? STORE_OK : STORE_ALREADY_ENDED;
    if (is_held) {
        insert_run(db, end->store, end->job, end->run);
        counts_move(db, db_string(end->job->model).text, JOB_RUNNING, end->run->status);
    }
    if (end->next) {
        claim_job(db, &(struct claiming){end->store, end->next});
    }
}

bool store_finish(struct store *store, const struct job_record *job, struct lease lease,
                  const struct run_record *run, struct claim *next, enum store_status *status,
                  struct error *error)
{
    struct job_end end = {store, job, lease, run, next, status};
    const bool ok = store_write_concurrent(store, NULL, finish_and_claim, &end, error);
    if (ok) {
        store_announce(store, TOPIC_JOB_ENDED, job->id);
    }
    if (next) {
        settle_claim(store, next, ok);
    }
    return ok;
}

struct cancellation {
    const struct store *store;
    const char *id;
    const char *actor;
    const struct run_record *run;
    enum store_status *status;
};

static void cancel_job(struct db *db, void *data)
{
    const struct cancellation *cancellation = data;
    const struct job_record job = record_find(db, cancellation->id);
    *cancellation->status = !job.id                     ? STORE_NO_JOB
                            : job_has_ended(job.status) ? STORE_ALREADY_ENDED
                                                        : STORE_OK;
    if (!*cancellation->status) {
        db_run(db, "DELETE FROM queue WHERE job = ?", WITH(db_integer(job.number)));
        insert_run(db, cancellation->store, &job, cancellation->run);
        counts_move(db, db_string(job.model).text, job.status, JOB_CANCELLED);
        event_insert_for_job(db, EVENT_JOB_CANCELLED, cancellation->actor, job.id, job.model);
    }
}

bool store_cancel(struct store *store, struct arena *arena, const char *id, const char *actor,
                  const struct run_record *run, enum store_status *status, struct error *error)
{
    if (!store_write(store, arena, cancel_job,
                     &(struct cancellation){store, id, actor, run, status}, error)) {
        return false;
    }
    store_announce(store, TOPIC_JOB_ENDED, id);
    return true;
}
