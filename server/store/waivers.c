#include "server/store/waivers.h"

#include "server/store/audit_rows.h"
#include "server/store/rows.h"

struct waiver_list waivers_read(struct db *db, int64_t job)
{
    struct db_rows *rows = db_query(db,
                                    "SELECT check_index, reason, nullif(actor, ''), created_at"
                                    " FROM waivers WHERE job = ? ORDER BY check_index",
                                    WITH(db_integer(job)));
    struct waiver_list list = {0};
    for (size_t capacity = 0; db_next(db, rows);) {
        if (!ARRAY_RESERVE(db->arena, list.items, capacity, list.count + 1)) {
            db_fail_memory(db);
            break;
        }
        list.items[list.count++] =
            (struct waiver_record){db_column_integer(db, rows, 0), db_column(db, rows, 1).data,
                                   db_column(db, rows, 2).data, db_column_integer(db, rows, 3)};
    }
    return list;
}

struct waiver_write {
    const char *run;
    struct waiver_record *waiver;
    enum store_status *status;
};

static enum store_status insert_waiver(struct db *db, const char *run, struct waiver_record *waiver)
{
    const struct job_record job = record_find(db, run);
    if (!job.id) {
        return STORE_NO_JOB;
    }
    waiver->created_at = db_number(db, "SELECT clock_now()", NULL);
    if (db_change(db,
                  "INSERT INTO waivers (job, check_index, created_at, actor, reason)"
                  " VALUES (?, ?, ?, coalesce(?, ''), ?) ON CONFLICT DO NOTHING",
                  WITH(db_integer(job.number), db_integer(waiver->check),
                       db_integer(waiver->created_at), db_string(waiver->actor),
                       db_string(waiver->reason))) == 0) {
        return STORE_ALREADY_WAIVED;
    }
    struct new_event event = event_begin(db, EVENT_CHECK_WAIVED, waiver->actor, job.model);
    json_add_string(&event.detail, "run", job.id);
    json_add_integer(&event.detail, "check", waiver->check);
    json_add_string(&event.detail, "reason", waiver->reason);
    event_insert(db, &event);
    return STORE_OK;
}

static void add_waiver(struct db *db, void *data)
{
    const struct waiver_write *write = data;
    *write->status = insert_waiver(db, write->run, write->waiver);
}

bool store_add_waiver(struct store *store, struct arena *arena, const char *run,
                      struct waiver_record *waiver, enum store_status *status, struct error *error)
{
    return store_write(store, arena, add_waiver, &(struct waiver_write){run, waiver, status},
                       error);
}
