#include "server/store/audit_rows.h"

#define PATTERNS_OF_EVENT                                                                          \
    " OR EXISTS (SELECT 1 FROM policy_models p WHERE p.policy = events.policy"                     \
    " AND p.version = events.policy_version AND "

const char *const event_action_names[EVENT_ACTION_COUNT + 1] = {
    "policy.written", "policy.deleted", "alias.set",   "alias.removed",
    "check.waived",   "job.cancelled",  "run.deleted", "dataset.deleted"};

struct new_event event_begin(const struct db *db, enum event_action action, const char *actor,
                             const char *model)
{
    struct new_event event = {action, actor, model, .detail = {.arena = db->arena}};
    json_begin_object(&event.detail, NULL);
    return event;
}

void event_insert(struct db *db, struct new_event *event)
{
    json_end_object(&event->detail);
    if (event->detail.failed) {
        db_fail_memory(db);
    }
    db_run(db,
           "INSERT INTO events (number, created_at, actor, action, model, policy, policy_version,"
           " detail) VALUES (next_sequence(), clock_now(), coalesce(?, ''), ?, ?, ?, ?, ?)",
           WITH(db_string(event->actor), db_string(event_action_names[event->action]),
                db_string(event->model), db_string(event->policy.name),
                db_integer(event->policy.number), db_text(buffer_text(&event->detail))));
}

void event_insert_for_job(struct db *db, enum event_action action, const char *actor,
                          const char *id, const char *model)
{
    struct new_event event = event_begin(db, action, actor, model);
    json_add_string(&event.detail, "id", id);
    event_insert(db, &event);
}

static void append_filter(struct db_builder *sql, const struct event_filter *filter)
{
    if (filter->scope) {
        db_append(sql, " AND (", NULL);
        db_append_scope(sql, "model", filter->scope);
        db_append(sql, " OR (model IS NULL AND policy IS NULL AND actor = ?)" PATTERNS_OF_EVENT,
                  WITH(db_string(filter->scope_owner)));
        append_pattern_overlaps(sql, filter->scope);
        db_append(sql, "))", NULL);
    }
    if (filter->model) {
        db_append(sql, " AND (model = ?" PATTERNS_OF_EVENT, WITH(db_string(filter->model)));
        append_pattern_covers(sql, filter->model);
        db_append(sql, "))", NULL);
    }
    if (filter->actor) {
        db_append(sql, " AND actor = ?", WITH(db_string(filter->actor)));
    }
    if (filter->action) {
        db_append(sql, " AND action = ?", WITH(db_string(filter->action)));
    }
    db_append(
        sql, " AND created_at >= ? AND created_at < ?",
        WITH(db_integer(filter->since), db_integer(filter->until ? filter->until : INT64_MAX)));
}

bool store_list_events(struct store *store, struct arena *arena, const struct event_filter *filter,
                       struct page page, struct event_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_builder sql = db_builder(&db);
    db_append(&sql,
              "SELECT number, created_at, nullif(actor, ''), action, model, detail FROM events"
              " WHERE number < ?",
              WITH(db_integer(page.before)));
    append_filter(&sql, filter);
    db_append(&sql, " ORDER BY number DESC LIMIT ?", WITH(db_integer((int64_t)page.limit + 1)));
    struct db_rows *rows = db_query_built(&db, &sql);
    *list = (struct event_list){.items = db_alloc(&db, page.limit, sizeof *list->items)};
    while (list->count < page.limit && db_next(&db, rows)) {
        list->items[list->count++] =
            (struct event_record){db_column_integer(&db, rows, 0), db_column_integer(&db, rows, 1),
                                  db_column(&db, rows, 2).data,    db_column(&db, rows, 3).data,
                                  db_column(&db, rows, 4).data,    db_column(&db, rows, 5)};
    }
    list->has_more = list->count == page.limit && db_next(&db, rows);
    return store_end_read(store, &db);
}
