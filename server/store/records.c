#include "core/base/buffer.h"
#include "server/store/rows.h"

const char *const job_status_names[JOB_STATUS_COUNT + 1] = {"queued", "running", "completed",
                                                            "failed", "cancelled"};

static enum job_status status_in(sqlite3_stmt *row, int column)
{
    const char *bytes = sqlite3_column_blob(row, column);
    const struct text name = {bytes, (size_t)sqlite3_column_bytes(row, column)};
    enum job_status status = JOB_QUEUED;
    while (status < JOB_CANCELLED && !text_is(name, job_status_names[status])) {
        status++;
    }
    return status;
}

struct job_record record_of_row(struct db *db, sqlite3_stmt *row)
{
    if (!row) {
        return (struct job_record){0};
    }
    return (struct job_record){.id = db_column(db, row, 0).data,
                               .status = status_in(row, 1),
                               .created_at = sqlite3_column_int64(row, 2),
                               .changed_at = sqlite3_column_int64(row, 3),
                               .started_at = sqlite3_column_int64(row, 4),
                               .finished_at = sqlite3_column_int64(row, 5),
                               .summary = db_column(db, row, 6)};
}

struct job_record record_find(struct db *db, const char *id)
{
    return record_of_row(
        db, db_row(db, "SELECT " RECORD_COLUMNS " FROM jobs WHERE id = ?", WITH(db_string(id))));
}

bool store_find_job(struct store *store, struct arena *arena, const char *id,
                    struct job_record *job, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *job = record_find(&db, id);
    return store_end_read(store, &db);
}

static struct job_list read_list(struct db *db, sqlite3_stmt *rows, size_t limit)
{
    struct job_list list = {.items = db_alloc(db, limit, sizeof *list.items)};
    while (list.count < limit && db_next(db, rows)) {
        list.items[list.count++] = record_of_row(db, rows);
    }
    list.has_more = list.count == limit && db_next(db, rows);
    return list;
}

/* A query put together from a filter. */
struct selection {
    struct buffer sql;
    struct db_value values[FILTER_TAG_LIMIT + JOB_STATUS_COUNT + 8];
    size_t count;
};

static void add(struct selection *selection, const char *sql, struct db_value value)
{
    buffer_puts(&selection->sql, sql);
    selection->values[selection->count++] = value;
}

static void add_if_set(struct selection *selection, const char *sql, const char *value)
{
    if (value) {
        add(selection, sql, db_string(value));
    }
}

static bool has_rare_status(const struct job_filter *filter)
{
    return filter->statuses && !(filter->statuses & 1U << JOB_COMPLETED);
}

/* Each index gives its jobs in the order of history, so a page reads only its own rows. */
static const char *index_for(const struct job_filter *filter)
{
    if (has_rare_status(filter) || (filter->statuses && !filter->ended_only)) {
        return "INDEXED BY jobs_by_status";
    }
    if (filter->model) {
        return filter->verdict ? "INDEXED BY ended_by_both" : "INDEXED BY ended_by_model";
    }
    if (filter->verdict) {
        return "INDEXED BY ended_by_verdict";
    }
    return filter->ended_only ? "INDEXED BY ended" : "NOT INDEXED";
}

static void select_jobs(struct selection *selection, const struct job_filter *filter)
{
    buffer_printf(&selection->sql, "SELECT " RECORD_COLUMNS " FROM jobs j %s WHERE %s",
                  index_for(filter), filter->ended_only ? "verdict IS NOT NULL" : "1");
    add_if_set(selection, " AND model = ?", filter->model);
    add_if_set(selection, " AND verdict = ?", filter->verdict);
}

/* The tag whose newest hundred runs reach furthest back. */
static const char *rarest_tag(struct db *db, const struct job_filter *filter)
{
    const char *rarest = filter->tags[0];
    int64_t furthest = INT64_MAX;
    for (size_t i = 0; filter->tag_count > 1 && i < filter->tag_count; i++) {
        const int64_t reach =
            db_number(db, "SELECT job FROM tags WHERE tag = ? ORDER BY job DESC LIMIT 1 OFFSET 100",
                      WITH(db_string(filter->tags[i])));
        if (reach < furthest) {
            furthest = reach;
            rarest = filter->tags[i];
        }
    }
    return rarest;
}

static void select_tagged(struct selection *selection, const struct job_filter *filter,
                          const char *tag)
{
    const char *index = filter->model     ? "tagged_by_model"
                        : filter->verdict ? "tagged_by_verdict"
                                          : "tagged";
    buffer_printf(&selection->sql,
                  "SELECT " RECORD_COLUMNS " FROM tags t INDEXED BY %s"
                  " CROSS JOIN jobs j NOT INDEXED ON created_at = t.job",
                  index);
    add(selection, " WHERE t.tag = ?", db_string(tag));
    add_if_set(selection, " AND t.model = ?", filter->model);
    add_if_set(selection, " AND t.verdict = ?", filter->verdict);
}

static void keep_statuses(struct selection *selection, unsigned statuses)
{
    const char *sql = " AND status IN (?";
    for (unsigned status = 0; status < JOB_STATUS_COUNT; status++) {
        if (statuses & 1U << status) {
            add(selection, sql, db_string(job_status_names[status]));
            sql = ", ?";
        }
    }
    buffer_puts(&selection->sql, statuses ? ")" : "");
}

/* One index leads, and the rest of the filter is checked on the jobs that it gives. */
static void select_page(struct db *db, struct selection *selection, const struct job_filter *filter,
                        struct page page)
{
    const char *leading_tag =
        filter->tag_count > 0 && !has_rare_status(filter) ? rarest_tag(db, filter) : NULL;
    const char *key = leading_tag ? "t.job" : "created_at";
    if (leading_tag) {
        select_tagged(selection, filter, leading_tag);
    } else {
        select_jobs(selection, filter);
    }
    for (size_t i = 0; i < filter->tag_count; i++) {
        if (filter->tags[i] != leading_tag) {
            buffer_printf(&selection->sql, " AND EXISTS (SELECT 1 FROM tags WHERE job = %s", key);
            add(selection, " AND tag = ?)", db_string(filter->tags[i]));
        }
    }
    keep_statuses(selection, filter->statuses);
    buffer_printf(&selection->sql, " AND %s", key);
    add(selection, " BETWEEN ?", db_integer(filter->since));
    add(selection, " AND ?", db_integer(page.before - 1));
    buffer_printf(&selection->sql, " ORDER BY %s DESC", key);
    add(selection, " LIMIT ?", db_integer((int64_t)page.limit + 1));
    if (selection->sql.failed) {
        db_fail_memory(db);
    }
}

bool store_list_jobs(struct store *store, struct arena *arena, const struct job_filter *filter,
                     struct page page, struct job_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct selection selection = {.sql = {.arena = arena}};
    select_page(&db, &selection, filter, page);
    *list = read_list(&db, db_query(&db, selection.sql.data, selection.values), page.limit);
    return store_end_read(store, &db);
}

static void read_totals(struct db *db, struct job_totals *totals)
{
    sqlite3_stmt *rows = db_query(db, "SELECT status, count FROM job_counts", NULL);
    while (db_next(db, rows)) {
        totals->counts[status_in(rows, 0)] = sqlite3_column_int64(rows, 1);
    }
    totals->last_change = db_number(db,
                                    "SELECT max(at) FROM (SELECT max(changed_at) at FROM jobs"
                                    " UNION ALL SELECT max(changed_at) FROM deletions)",
                                    NULL);
}

static void select_changes(struct db *db, struct selection *selection, struct change_filter filter)
{
    add(selection,
        "SELECT " RECORD_COLUMNS " FROM jobs INDEXED BY jobs_by_change WHERE changed_at > ?1",
        db_integer(filter.after));
    keep_statuses(selection, filter.statuses);
    buffer_puts(&selection->sql, " UNION ALL SELECT id, NULL, 0, changed_at, 0, 0, NULL"
                                 " FROM deletions WHERE changed_at > ?1 ORDER BY changed_at");
    if (selection->sql.failed) {
        db_fail_memory(db);
    }
}

bool store_list_changes(struct store *store, struct arena *arena, struct change_filter filter,
                        struct job_list *list, struct job_totals *totals, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct selection selection = {.sql = {.arena = arena}};
    select_changes(&db, &selection, filter);
    db_snapshot(&db);
    read_totals(&db, totals);
    *list = read_list(&db, db_query(&db, selection.sql.data, selection.values), filter.limit);
    return store_end_read(store, &db);
}

bool store_count_jobs(struct store *store, struct job_totals *totals, struct error *error)
{
    struct db db = store_begin_read(store, NULL, error);
    read_totals(&db, totals);
    return store_end_read(store, &db);
}
