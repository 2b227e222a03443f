/* One job's record, and the counts of jobs by status. */
#include <stdio.h>
#include <sys/param.h>

#include "server/store/rows.h"

enum {
    FIRST_CAPACITY = 64 /* of a list, which is enough for most pages */
};

const char *const job_status_names[JOB_STATUS_COUNT + 1] = {"queued", "running", "completed",
                                                            "failed", "cancelled"};

static enum job_status status_named(struct text name)
{
    enum job_status status = JOB_QUEUED;
    while (status < JOB_CANCELLED && !text_is(name, job_status_names[status])) {
        status++;
    }
    return status;
}

struct job_record record_of_row(struct db *db, struct db_rows *row)
{
    if (!row) {
        return (struct job_record){0};
    }
    return (struct job_record){.id = db_column(db, row, 0).data,
                               .status = status_named(db_column_borrowed(db, row, 1)),
                               .number = db_column_integer(db, row, 2),
                               .change = db_column_integer(db, row, 3),
                               .created_at = db_column_integer(db, row, 4),
                               .started_at = db_column_integer(db, row, 5),
                               .finished_at = db_column_integer(db, row, 6),
                               .model = db_column(db, row, 7).data,
                               .submitted_by = db_column(db, row, 8).data,
                               .policy = db_column(db, row, 9).data,
                               .policy_version = db_column_integer(db, row, 10),
                               .summary = db_column(db, row, 11)};
}

struct job_record record_find(struct db *db, const char *id)
{
    return record_of_row(
        db, db_row(db, "SELECT " RECORD_COLUMNS " FROM jobs WHERE id = ?", WITH(db_string(id))));
}

const struct job_progress *progress_of_row(struct db *db, struct db_rows *row, int column)
{
    struct job_progress *progress = db_alloc(db, 1, sizeof *progress);
    if (progress && row) {
        const struct text stage = db_column_borrowed(db, row, column + 1);
        progress->fraction = (double)db_column_integer(db, row, column) / 1000;
        snprintf(progress->stage, sizeof progress->stage, "%.*s", (int)stage.size,
                 stage.data ? stage.data : "");
    }
    return progress;
}

static void read_progress(struct db *db, struct job_record *job)
{
    if (job->status == JOB_RUNNING) {
        struct db_rows *row = db_row(db, "SELECT progress, stage FROM queue WHERE job = ?",
                                     WITH(db_integer(job->number)));
        job->progress = progress_of_row(db, row, 0);
    }
}

bool store_find_job(struct store *store, struct arena *arena, const char *id,
                    struct job_record *job, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *job = record_find(&db, id);
    read_progress(&db, job);
    return store_end_read(store, &db);
}

struct job_list record_read_list(struct db *db, struct db_rows *rows, size_t limit)
{
    size_t capacity = MIN(limit, FIRST_CAPACITY);
    struct job_list list = {.items = db_alloc(db, capacity, sizeof *list.items)};
    while (list.count < limit && db_next(db, rows)) {
        if (!ARRAY_RESERVE(db->arena, list.items, capacity, list.count + 1)) {
            db_fail_memory(db);
            break;
        }
        list.items[list.count] = record_of_row(db, rows);
        read_progress(db, &list.items[list.count++]);
    }
    list.has_more = list.count == limit && db_next(db, rows);
    return list;
}

void append_statuses(struct db_builder *sql, unsigned statuses)
{
    const char *separator = " IN (";
    for (unsigned status = 0; status < JOB_STATUS_COUNT; status++) {
        if (statuses & 1U << status) {
            buffer_printf(&sql->text, "%s'%s'", separator, job_status_names[status]);
            separator = ", ";
        }
    }
    db_append(sql, ")", NULL);
}

void append_models_query(struct db_builder *sql, const struct model_scope *scope)
{
    db_append(sql, "SELECT DISTINCT model FROM job_counts WHERE model <> '' AND ", NULL);
    db_append_scope(sql, "model", scope);
}

#define ADD_TO_COUNTS(rows)                                                                        \
    "INSERT INTO job_counts AS old VALUES " rows                                                   \
    " ON CONFLICT (model, slot) DO UPDATE SET queued = old.queued + excluded.queued,"              \
    " running = old.running + excluded.running, failed = old.failed + excluded.failed,"            \
    " completed = old.completed + excluded.completed,"                                             \
    " cancelled = old.cancelled + excluded.cancelled"
#define COUNTS_OF(model) "(" model ", count_slot(), ?2, ?3, ?4, ?5, ?6)"

void counts_move(struct db *db, struct text model, enum job_status from, enum job_status to)
{
    int64_t added[JOB_ABSENT + 1] = {0};
    added[from]--;
    added[to]++;
    db_run(db,
           model.size > 0 ? ADD_TO_COUNTS(COUNTS_OF("''") ", " COUNTS_OF("?1"))
                          : ADD_TO_COUNTS(COUNTS_OF("?1")),
           WITH(db_text(model.size > 0 ? model : TEXT("")), db_integer(added[JOB_QUEUED]),
                db_integer(added[JOB_RUNNING]), db_integer(added[JOB_COMPLETED]),
                db_integer(added[JOB_FAILED]), db_integer(added[JOB_CANCELLED])));
}
