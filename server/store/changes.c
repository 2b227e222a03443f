/* The change feed, and the totals that go with every list of jobs. */
#include "server/store/rows.h"

/* On SQLite, sequence numbers commit in order. Call it before the snapshot is taken. */
static struct db_value settled_sequence(struct db *db)
{
    return db_integer(db_is_postgres(db) ? db_number(db, "SELECT settled_sequence()", NULL)
                                         : INT64_MAX);
}

static void append_last_change(struct db_builder *sql, const struct model_scope *scope,
                               struct db_value settled)
{
    if (scope) {
        db_append(sql,
                  "(SELECT max((SELECT max(change) FROM jobs WHERE model = m.model"
                  " AND change <= ?)) FROM (",
                  WITH(settled));
        append_models_query(sql, scope);
        db_append(sql, ") m)", NULL);
    } else {
        db_append(sql, "(SELECT max(change) FROM jobs WHERE change <= ?)", WITH(settled));
    }
}

static struct job_totals read_totals(struct db *db, const struct model_scope *scope,
                                     struct db_value settled)
{
    struct db_builder sql = db_builder(db);
    db_append(&sql,
              "SELECT sum(queued), sum(running), sum(completed), sum(failed), sum(cancelled), ",
              NULL);
    append_last_change(&sql, scope, settled);
    db_append(&sql,
              scope ? " FROM job_counts WHERE model <> '' AND "
                    : " FROM job_counts WHERE model = '' AND ",
              NULL);
    db_append_scope(&sql, "model", scope);
    struct db_rows *row = db_query_built(db, &sql);
    struct job_totals totals = {0};
    if (db_next(db, row)) {
        for (int status = 0; status < JOB_STATUS_COUNT; status++) {
            totals.counts[status] = db_column_integer(db, row, status);
        }
        totals.last_change = db_column_integer(db, row, JOB_STATUS_COUNT);
    }
    sql = db_builder(db);
    db_append(&sql, "SELECT change FROM deletions WHERE change > ? AND change <= ? AND ",
              WITH(db_integer(totals.last_change), settled));
    db_append_scope(&sql, "model", scope);
    db_append(&sql, " ORDER BY change DESC LIMIT 1", NULL);
    row = db_query_built(db, &sql);
    if (db_next(db, row)) {
        totals.last_change = db_column_integer(db, row, 0);
    }
    return totals;
}

bool store_count_jobs(struct store *store, struct arena *arena, const struct model_scope *scope,
                      struct job_totals *totals, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *totals = read_totals(&db, scope, settled_sequence(&db));
    return store_end_read(store, &db);
}

/* The status and the model are written as expressions, so that an index of changes leads. */
static struct job_list read_changed(struct db *db, struct change_filter filter, int64_t last)
{
    const struct db_value *range = WITH(db_integer(filter.after), db_integer(last));
    const struct db_value *limit = WITH(db_integer((int64_t)filter.limit + 1));
    struct db_builder sql = db_builder(db);
    db_append(&sql, "SELECT * FROM (SELECT " RECORD_COLUMNS " FROM jobs", NULL);
    if (filter.scope && !db_is_postgres(db)) {
        db_append(&sql, " INDEXED BY jobs_by_model_change WHERE model IN (", NULL);
        append_models_query(&sql, filter.scope);
        db_append(&sql, ")", NULL);
    } else {
        db_append(&sql, " WHERE ", NULL);
        db_append_scope(&sql, "model || ''", filter.scope);
    }
    db_append(&sql, " AND change > ? AND change <= ?", range);
    if (filter.statuses) {
        db_append(&sql, " AND status || ''", NULL);
        append_statuses(&sql, filter.statuses);
    }
    db_append(&sql, " ORDER BY change LIMIT ?) changed", limit);
    db_append(&sql,
              " UNION ALL SELECT * FROM (SELECT id, NULL, 0, change, 0, 0, 0, model, NULL, NULL, 0,"
              " NULL FROM deletions WHERE change > ? AND change <= ? AND ",
              range);
    db_append_scope(&sql, "model", filter.scope);
    db_append(&sql, " ORDER BY change LIMIT ?) deleted ORDER BY 4", limit);
    return record_read_list(db, db_query_built(db, &sql), filter.limit);
}

static struct job_list read_running(struct db *db, const struct model_scope *scope)
{
    struct db_builder sql = db_builder(db);
    db_append(&sql,
              "SELECT id, progress, stage FROM jobs JOIN queue ON job = number"
              " WHERE status = 'running' AND ",
              NULL);
    db_append_scope(&sql, "model || ''", scope);
    db_append(&sql, " ORDER BY number DESC", NULL);
    struct db_rows *rows = db_query_built(db, &sql);
    struct job_list list = {0};
    for (size_t capacity = 0; db_next(db, rows);) {
        if (!ARRAY_RESERVE(db->arena, list.items, capacity, list.count + 1)) {
            db_fail_memory(db);
            break;
        }
        list.items[list.count++] = (struct job_record){.id = db_column(db, rows, 0).data,
                                                       .status = JOB_RUNNING,
                                                       .progress = progress_of_row(db, rows, 1)};
    }
    return list;
}

bool store_list_changes(struct store *store, struct arena *arena, struct change_filter filter,
                        struct change_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    const struct db_value settled = settled_sequence(&db);
    db_snapshot(&db);
    list->totals = read_totals(&db, filter.scope, settled);
    list->changed = read_changed(&db, filter, list->totals.last_change);
    list->running = read_running(&db, filter.scope);
    if (list->changed.has_more) {
        list->totals.last_change = list->changed.items[list->changed.count - 1].change;
    }
    return store_end_read(store, &db);
}
