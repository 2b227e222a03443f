/* Pages of jobs. Every index gives its jobs in the order of submission, so a page costs the same
 * however long the history is.
 *
 * A filter on several models or statuses covers several ranges of an index, and a page is the
 * newest of each range's own first page. SQLite reads IN (...) with a LIMIT in that way by itself.
 * PostgreSQL is told to, with a LATERAL join. */
#include "server/store/rows.h"

const char *const job_order_names[] = {"submitted", "ended", "queue", NULL};

enum {
    ALL_STATUSES = (1 << JOB_STATUS_COUNT) - 1,
    ENDED_STATUSES = 1 << JOB_COMPLETED | 1 << JOB_FAILED | 1 << JOB_CANCELLED,
    SEQUENCE_SLACK = 1000000 /* as in the index jobs_ahead_of_clock */
};

struct list_query {
    const struct job_filter *filter;
    struct db_builder sql;
    unsigned statuses;
    bool is_by_status;       /* an index of statuses is read, and not that of another filter */
    const char *leading_tag; /* the tag whose index is read, or NULL */
    const char *key;         /* the column that orders the list */
    int64_t before;          /* only lower keys */
    bool is_lateral;
    bool is_sqlite;
};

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

/* A number above that of every job submitted before `until`. */
static int64_t number_after(struct db *db, int64_t until)
{
    const int64_t ahead = db_number(db,
                                    "SELECT max(number + 0) FROM jobs"
                                    " WHERE number > created_at + 1000000 AND created_at < ?",
                                    WITH(db_integer(until)));
    return (ahead > until ? ahead : until) + SEQUENCE_SLACK + 1;
}

static const char *job_column(const struct list_query *query)
{
    return query->leading_tag ? "t.job" : "j.number";
}

static struct list_query start_query(struct db *db, const struct job_filter *filter, int64_t before)
{
    const bool has_label = filter->verdict || filter->model_version || filter->submitted_by ||
                           filter->policy || filter->tag_count > 0;
    const bool is_by_end = filter->order == ORDER_ENDED;
    struct list_query query = {.filter = filter,
                               .sql = db_builder(db),
                               .before = before,
                               .is_sqlite = !db_is_postgres(db)};
    query.statuses = (filter->statuses ? filter->statuses : ALL_STATUSES) &
                     (filter->ended_only || has_label || is_by_end ? ENDED_STATUSES : ALL_STATUSES);
    /* Most jobs complete, so any other status is the narrowest of the filters. */
    query.is_by_status = !is_by_end && (!has_label || !(query.statuses & 1U << JOB_COMPLETED));
    if (filter->tag_count > 0 && !query.is_by_status && !is_by_end) {
        query.leading_tag = rarest_tag(db, filter);
    }
    /* An ended job never changes again, so its last change is its end. */
    query.key = is_by_end ? "j.change" : job_column(&query);
    if (filter->until && !is_by_end) {
        const int64_t bound = number_after(db, filter->until);
        query.before = bound < before ? bound : before;
    }
    return query;
}

static void append_equal(struct db_builder *sql, const char *table, const char *column,
                         const char *value)
{
    if (value) {
        buffer_printf(&sql->text, " AND %s.%s", table, column);
        db_append(sql, " = ?", WITH(db_string(value)));
    }
}

static void append_models(struct list_query *query, const char *table)
{
    struct db_builder *sql = &query->sql;
    append_equal(sql, table, "model", query->filter->model);
    if (query->filter->scope) {
        buffer_printf(&sql->text, " AND %s.model", table);
        db_append(sql, query->is_lateral ? " = m.model" : " IN (", NULL);
    }
    if (query->filter->scope && !query->is_lateral) {
        append_models_query(sql, query->filter->scope);
        db_append(sql, ")", NULL);
    }
}

/* The conditions that only the table of jobs can answer. */
static void append_job_conditions(struct list_query *query)
{
    const struct job_filter *filter = query->filter;
    struct db_builder *sql = &query->sql;
    if (filter->since || filter->until) {
        db_append(sql, " AND j.created_at BETWEEN ? AND ?",
                  WITH(db_integer(filter->since),
                       db_integer(filter->until ? filter->until - 1 : INT64_MAX)));
    }
    append_equal(sql, "j", "model_version", filter->model_version);
    append_equal(sql, "j", "submitted_by", filter->submitted_by);
    append_equal(sql, "j", "policy", filter->policy);
    if (query->is_by_status && query->is_lateral) {
        db_append(sql, " AND j.status = s.status", NULL);
        return;
    }
    /* No index serves an expression, which leaves the choice to the other filters. */
    db_append(sql,
              query->is_by_status ? " AND j.status"
                                  : " AND j.verdict IS NOT NULL AND j.status || ''",
              NULL);
    append_statuses(sql, query->statuses);
}

/* False if every ended job meets those conditions. Only ended jobs have rows in `tags`. */
static bool has_job_conditions(const struct list_query *query)
{
    const struct job_filter *filter = query->filter;
    return filter->since || filter->until || filter->model_version || filter->submitted_by ||
           filter->policy || query->statuses != ENDED_STATUSES;
}

/* With a scope, SQLite would rather read an index that has every model, and skip the other teams'
 * jobs one by one. NULL leaves the choice to it. */
static const char *index_for_scope(const struct list_query *query)
{
    const struct job_filter *filter = query->filter;
    if (!filter->scope) {
        return NULL;
    }
    if (query->leading_tag) {
        return "tagged_by_model";
    }
    if (filter->order == ORDER_ENDED) {
        return "jobs_by_model_change";
    }
    if (query->is_by_status) {
        return "jobs_by_model_status";
    }
    const bool has_rarer_filter = filter->model_version || filter->submitted_by || filter->policy;
    return has_rarer_filter ? NULL : "jobs_by_model_verdict";
}

/* Appends FROM and WHERE. A tag's jobs are checked in a subquery, since with a join SQLite would
 * read each range of the index to its end. */
static void append_matches(struct list_query *query)
{
    const struct job_filter *filter = query->filter;
    struct db_builder *sql = &query->sql;
    const char *table = query->leading_tag ? "t" : "j";
    const char *index = query->is_sqlite ? index_for_scope(query) : NULL;
    buffer_printf(&sql->text, " FROM %s%s%s WHERE %s", query->leading_tag ? "tags t" : "jobs j",
                  index ? " INDEXED BY " : "", index ? index : "", query->key);
    /* A sequence number is never behind the clock, so `since` bounds it too. */
    db_append(sql, " BETWEEN ? AND ?",
              WITH(db_integer(filter->since), db_integer(query->before - 1)));
    append_models(query, table);
    append_equal(sql, "t", "tag", query->leading_tag);
    append_equal(sql, table, "verdict", filter->verdict);
    for (size_t i = 0; i < filter->tag_count; i++) {
        if (filter->tags[i] != query->leading_tag) {
            buffer_printf(&sql->text, " AND (SELECT 1 FROM tags WHERE job = %s", job_column(query));
            db_append(sql, " AND tag = ?) = 1", WITH(db_string(filter->tags[i])));
        }
    }
    if (!query->leading_tag) {
        append_job_conditions(query);
    } else if (has_job_conditions(query)) {
        db_append(sql, " AND (SELECT 1 FROM jobs j WHERE j.number = t.job", NULL);
        append_job_conditions(query);
        db_append(sql, ") = 1", NULL);
    }
}

static void append_lateral_ranges(struct list_query *query)
{
    struct db_builder *sql = &query->sql;
    db_append(sql, "SELECT number FROM ", NULL);
    if (query->filter->scope) {
        db_append(sql, "(", NULL);
        append_models_query(sql, query->filter->scope);
        db_append(sql, ") m, ", NULL);
    }
    if (query->is_by_status) {
        const char *separator = "unnest(ARRAY[";
        for (unsigned status = 0; status < JOB_STATUS_COUNT; status++) {
            if (query->statuses & 1U << status) {
                buffer_printf(&sql->text, "%s'%s'", separator, job_status_names[status]);
                separator = ", ";
            }
        }
        db_append(sql, "]) s(status), ", NULL);
    }
    db_append(sql, "LATERAL (", NULL);
}

static struct job_list read_page(struct db *db, const struct job_filter *filter, struct page page)
{
    struct list_query query = start_query(db, filter, page.before);
    struct db_builder *sql = &query.sql;
    const bool is_by_end = filter->order == ORDER_ENDED;
    const struct db_value *limit = WITH(db_integer((int64_t)page.limit + 1));
    if (!query.statuses) {
        return (struct job_list){0};
    }
    query.is_lateral = db_is_postgres(db);
    db_append(sql, "SELECT " RECORD_COLUMNS " FROM jobs WHERE number ", NULL);
    db_append(sql, query.is_lateral ? "= ANY (ARRAY(" : "IN (", NULL);
    if (query.is_lateral) {
        append_lateral_ranges(&query);
    }
    buffer_printf(&sql->text, "SELECT %s AS number", job_column(&query));
    if (query.is_lateral) {
        buffer_printf(&sql->text, ", %s AS key", query.key);
    }
    append_matches(&query);
    buffer_printf(&sql->text, " ORDER BY %s DESC", query.key);
    db_append(sql, " LIMIT ?)", limit);
    if (query.is_lateral) {
        db_append(sql, " ranges ORDER BY key DESC LIMIT ?))", limit);
    }
    db_append(sql, is_by_end ? " ORDER BY change DESC" : " ORDER BY number DESC", NULL);
    struct job_list list = record_read_list(db, db_query_built(db, sql), page.limit);
    if (list.has_more) {
        const struct job_record *last = &list.items[list.count - 1];
        list.next_cursor = is_by_end ? last->change : last->number;
    }
    return list;
}

/* The queue shifts all the time, so its cursor is simply how many jobs to skip. */
static struct job_list read_queue(struct db *db, const struct model_scope *scope, struct page page)
{
    const int64_t skipped = page.before == INT64_MAX ? 0 : page.before;
    struct db_builder sql = db_builder(db);
    db_append(&sql,
              "SELECT " RECORD_COLUMNS " FROM (SELECT job, round FROM queue WHERE owner IS NULL) q"
              " CROSS JOIN jobs WHERE number = job AND ",
              NULL);
    db_append_scope(&sql, "model || ''", scope);
    db_append(&sql, " ORDER BY round, job LIMIT ? OFFSET ?",
              WITH(db_integer((int64_t)page.limit + 1), db_integer(skipped)));
    struct job_list list = record_read_list(db, db_query_built(db, &sql), page.limit);
    list.next_cursor = skipped + (int64_t)list.count;
    return list;
}

bool store_list_jobs(struct store *store, struct arena *arena, const struct job_filter *filter,
                     struct page page, struct job_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *list = filter->order == ORDER_QUEUE ? read_queue(&db, filter->scope, page)
                                         : read_page(&db, filter, page);
    return store_end_read(store, &db);
}

bool store_count_matches(struct store *store, struct arena *arena, const struct job_filter *filter,
                         int64_t *count, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct list_query query = start_query(&db, filter, INT64_MAX);
    db_append(&query.sql, "SELECT count(*)", NULL);
    append_matches(&query);
    struct db_rows *row = query.statuses ? db_query_built(&db, &query.sql) : NULL;
    *count = row && db_next(&db, row) ? db_column_integer(&db, row, 0) : 0;
    return store_end_read(store, &db);
}
