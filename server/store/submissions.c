/* Adding a job to the queue. */
#include <uuid.h>

#include "server/store/queue.h"
#include "server/store/rows.h"

enum {
    /* Concurrent submissions on other servers are not yet counted. There are never this many. */
    QUEUE_MARGIN = 4096
};

static struct job_record find_repeat(struct db *db, const char *submitted_by,
                                     struct idempotency idempotency, enum store_status *status)
{
    struct db_rows *row = NULL;
    if (idempotency.key) {
        row =
            db_row(db,
                   "SELECT " RECORD_COLUMNS ", request_digest = ? FROM jobs"
                   " WHERE idempotency_key = ? AND submitted_by = ?",
                   WITH(db_string(idempotency.request_digest), db_header_value(db, idempotency.key),
                        db_string(submitted_by ? submitted_by : "")));
    }
    const bool differs = row && !db_column_integer(db, row, RECORD_COLUMN_COUNT);
    *status = differs ? STORE_KEY_REUSED : STORE_OK;
    return record_of_row(db, row);
}

bool store_find_repeat(struct store *store, struct arena *arena, const char *submitted_by,
                       struct idempotency idempotency, struct job_record *job,
                       enum store_status *status, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *job = find_repeat(&db, submitted_by, idempotency, status);
    return store_end_read(store, &db);
}

struct submission {
    const struct new_job *new_job;
    const char *id;
    int64_t queue_limit;
    struct job_record *job;
    enum store_status *status;
};

static enum store_status check_datasets(struct db *db, const struct new_job *job)
{
    for (size_t i = 0; i < job->digest_count; i++) {
        if (!db_number(db, "SELECT 1 FROM datasets WHERE digest = ? LIMIT 1",
                       WITH(db_string(job->digests[i])))) {
            return STORE_DATASET_GONE;
        }
    }
    return STORE_OK;
}

/* The job goes in the round after its submitter's last waiting job, or else in the present round.
 * If another server has just taken its idempotency key, the insert fails and the write is retried.
 */
static void insert_job(struct db *db, const struct new_job *job, const struct job_record *record)
{
    const struct db_value number = db_integer(record->number);
    db_run(db,
           "INSERT INTO jobs (number, change, status, id, created_at, model, model_version,"
           " submitted_by, policy, policy_version, idempotency_key, request_digest, summary)"
           " VALUES (?1, ?1, 'queued', ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?)",
           WITH(number, db_string(record->id), db_integer(record->created_at),
                db_string(job->model), db_string(job->model_version),
                db_string(record->submitted_by), db_string(job->policy),
                db_integer(job->policy_version), db_header_value(db, job->idempotency.key),
                db_string(job->idempotency.request_digest), db_text(job->summary)));
    db_run(db,
           "INSERT INTO queue (job, submitted_by, is_long, round) VALUES (?1, ?2, ?3, coalesce("
           "(SELECT round + 1 FROM queue WHERE owner IS NULL AND submitted_by = ?2"
           " ORDER BY queue.round DESC LIMIT 1),"
           " (SELECT round FROM queue WHERE owner IS NULL ORDER BY round, job LIMIT 1), 0))",
           WITH(number, db_string(record->submitted_by), db_integer(job->is_long)));
    db_run(db, "INSERT INTO requests VALUES (?, ?)", WITH(number, db_text(job->request)));
    for (size_t i = 0; i < job->digest_count; i++) {
        db_run(db, "INSERT INTO dataset_uses VALUES (?, ?) ON CONFLICT DO NOTHING",
               WITH(number, db_string(job->digests[i])));
    }
    counts_move(db, db_string(job->model).text, JOB_ABSENT, JOB_QUEUED);
}

static void add_job(struct db *db, void *data)
{
    const struct submission *submission = data;
    const struct new_job *job = submission->new_job;
    *submission->job = find_repeat(db, job->submitted_by, job->idempotency, submission->status);
    if (db->is_retry && !submission->job->id) {
        *submission->job = record_find(db, submission->id);
    }
    if (submission->job->id) {
        return;
    }
    *submission->status = check_datasets(db, job);
    struct db_rows *row = db_row(db,
                                 "SELECT clock_now(), next_sequence(),"
                                 " (SELECT sum(queued) FROM job_counts WHERE model = '')",
                                 NULL);
    if (db_column_integer(db, row, 2) >= submission->queue_limit) {
        *submission->status = STORE_QUEUE_FULL;
    }
    if (*submission->status) {
        return;
    }
    *submission->job = (struct job_record){
        .id = submission->id,
        .created_at = db_column_integer(db, row, 0),
        .number = db_column_integer(db, row, 1),
        .change = db_column_integer(db, row, 1),
        .model = db_copy(db, db_string(job->model).text).data,
        .submitted_by = db_copy(db, text_of(job->submitted_by ? job->submitted_by : "")).data,
        .policy = db_copy(db, db_string(job->policy).text).data,
        .policy_version = job->policy_version,
        .summary = db_copy(db, job->summary)};
    insert_job(db, job, submission->job);
}

/* Near the queue's limit, only an exclusive write can tell whether there is room. */
bool store_add_job(struct store *store, struct arena *arena, const struct new_job *new_job,
                   struct job_record *job, enum store_status *status, struct error *error)
{
    char *id = ARENA_NEW(arena, char, JOB_ID_SIZE);
    if (!id) {
        return FAIL_MEMORY(error);
    }
    uuid_t uuid;
    uuid_generate_random(uuid);
    uuid_unparse_lower(uuid, id);
    const int64_t margin = store_is_shared(store) ? QUEUE_MARGIN : 0;
    struct submission submission = {new_job, id, new_job->queue_limit - margin, job, status};
    bool ok = store_write_concurrent(store, arena, add_job, &submission, error);
    if (ok && *status == STORE_QUEUE_FULL && margin > 0) {
        submission.queue_limit = new_job->queue_limit;
        ok = store_write(store, arena, add_job, &submission, error);
    }
    if (ok && !*status) {
        store_announce(store, TOPIC_JOB_QUEUED, job->id);
    }
    return ok;
}
