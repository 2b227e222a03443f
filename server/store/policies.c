#include "server/store/audit_rows.h"

#define POLICY_ROWS                                                                                \
    "SELECT name, version, is_current, created_at, nullif(created_by, ''), document FROM policies"

#define HAS_PATTERN                                                                                \
    " AND EXISTS (SELECT 1 FROM policy_models p WHERE p.policy = policies.name"                    \
    " AND p.version = policies.version AND "

static void append_covers_text(struct db_builder *sql, struct text model)
{
    db_append(sql,
              "(pattern = ? OR (substr(pattern, length(pattern)) = '*'"
              " AND substr(?, 1, length(pattern) - 1) = substr(pattern, 1, length(pattern) - 1)))",
              WITH(db_text(model), db_text(model)));
}

void append_pattern_covers(struct db_builder *sql, const char *model)
{
    append_covers_text(sql, text_of(model));
}

/* Two patterns overlap if either covers the other. */
void append_pattern_overlaps(struct db_builder *sql, const struct model_scope *scope)
{
    db_append(sql, "(", NULL);
    db_append_scope(sql, "pattern", scope);
    for (size_t i = 0; i < scope->count; i++) {
        const char *pattern = scope->patterns[i];
        db_append(sql, " OR ", NULL);
        append_covers_text(sql, (struct text){pattern, strcspn(pattern, "*")});
    }
    db_append(sql, ")", NULL);
}

static void append_visible(struct db_builder *sql, const struct model_scope *scope)
{
    if (scope) {
        db_append(sql, HAS_PATTERN, NULL);
        append_pattern_overlaps(sql, scope);
        db_append(sql, ")", NULL);
    }
}

static struct policy_record policy_of_row(struct db *db, struct db_rows *row)
{
    return (struct policy_record){
        .version = {db_column(db, row, 0).data, db_column_integer(db, row, 1)},
        .is_current = db_column_integer(db, row, 2) != 0,
        .created_at = db_column_integer(db, row, 3),
        .created_by = db_column(db, row, 4).data,
        .document = db_column(db, row, 5)};
}

static struct policy_record find_policy(struct db *db, const struct model_scope *scope,
                                        struct policy_version version)
{
    struct db_builder sql = db_builder(db);
    db_append(&sql, POLICY_ROWS " WHERE name = ? AND version BETWEEN ? AND ?",
              WITH(db_string(version.name), db_integer(version.number),
                   db_integer(version.number ? version.number : INT64_MAX)));
    append_visible(&sql, scope);
    db_append(&sql, " ORDER BY version DESC LIMIT 1", NULL);
    struct db_rows *row = db_query_built(db, &sql);
    return db_next(db, row) ? policy_of_row(db, row) : (struct policy_record){0};
}

bool store_find_policy(struct store *store, struct arena *arena, const struct model_scope *scope,
                       struct policy_version version, struct policy_record *policy,
                       struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *policy = find_policy(&db, scope, version);
    return store_end_read(store, &db);
}

struct policy_version policy_covering(struct db *db, const char *model)
{
    struct db_builder sql = db_builder(db);
    db_append(&sql, "SELECT name, version FROM policies WHERE is_current = 1" HAS_PATTERN, NULL);
    append_pattern_covers(&sql, model);
    db_append(&sql, ")", NULL);
    struct db_rows *row = db_query_built(db, &sql);
    if (!db_next(db, row)) {
        return (struct policy_version){0};
    }
    return (struct policy_version){db_column(db, row, 0).data, db_column_integer(db, row, 1)};
}

bool store_find_covering_policy(struct store *store, struct arena *arena, const char *model,
                                const char **name, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *name = policy_covering(&db, model).name;
    return store_end_read(store, &db);
}

static struct policy_list read_list(struct db *db, struct db_builder *sql, size_t limit)
{
    db_append(sql, " LIMIT ?", WITH(db_integer((int64_t)limit + 1)));
    struct db_rows *rows = db_query_built(db, sql);
    struct policy_list list = {.items = db_alloc(db, limit, sizeof *list.items)};
    while (list.count < limit && db_next(db, rows)) {
        list.items[list.count++] = policy_of_row(db, rows);
    }
    list.has_more = list.count == limit && db_next(db, rows);
    return list;
}

bool store_list_policies(struct store *store, struct arena *arena, const struct model_scope *scope,
                         const char *after, size_t limit, struct policy_list *list,
                         struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_builder sql = db_builder(&db);
    db_append(&sql, POLICY_ROWS " WHERE is_current = 1 AND name > ?",
              WITH(db_string(after ? after : "")));
    append_visible(&sql, scope);
    db_append(&sql, " ORDER BY name", NULL);
    *list = read_list(&db, &sql, limit);
    return store_end_read(store, &db);
}

bool store_list_policy_versions(struct store *store, struct arena *arena,
                                const struct model_scope *scope, const char *name, struct page page,
                                struct policy_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_builder sql = db_builder(&db);
    db_append(&sql, POLICY_ROWS " WHERE name = ? AND version < ?",
              WITH(db_string(name), db_integer(page.before)));
    append_visible(&sql, scope);
    db_append(&sql, " ORDER BY version DESC", NULL);
    *list = read_list(&db, &sql, page.limit);
    return store_end_read(store, &db);
}

struct policy_write {
    const struct policy_change *change;
    struct policy_record *policy;
    enum store_status *status;
};

static enum store_status check_next_version(struct db *db, const struct policy_change *change,
                                            struct policy_record *overlapping)
{
    struct db_builder sql = db_builder(db);
    db_append(&sql, POLICY_ROWS " WHERE is_current = 1 AND name <> ?",
              WITH(db_string(change->name)));
    append_visible(&sql, &change->models);
    const struct policy_list others = read_list(db, &sql, 1);
    if (others.count > 0) {
        *overlapping = others.items[0];
        return STORE_POLICY_OVERLAPS;
    }
    for (size_t i = 0; i < change->digest_count; i++) {
        if (!db_number(db, "SELECT 1 FROM datasets WHERE digest = ? LIMIT 1",
                       WITH(db_string(change->digests[i])))) {
            return STORE_DATASET_GONE;
        }
    }
    return STORE_OK;
}

static void insert_version(struct db *db, const struct policy_change *change, int64_t number)
{
    const struct db_value name = db_string(change->name);
    const struct db_value version = db_integer(number);
    db_run(db,
           "INSERT INTO policies (name, version, created_at, created_by, document, is_current)"
           " VALUES (?, ?, clock_now(), coalesce(?, ''), ?, 1)",
           WITH(name, version, db_string(change->actor), db_text(change->document)));
    for (size_t i = 0; i < change->models.count; i++) {
        db_run(db, "INSERT INTO policy_models VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
               WITH(name, version, db_string(change->models.patterns[i])));
    }
    for (size_t i = 0; i < change->digest_count; i++) {
        db_run(db, "INSERT INTO policy_uses VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
               WITH(name, version, db_string(change->digests[i])));
    }
}

static void change_policy(struct db *db, void *data)
{
    const struct policy_write *write = data;
    const struct policy_change *change = write->change;
    const bool is_deletion = !change->document.data;
    struct policy_version version = {change->name, 0};
    const struct policy_record newest = find_policy(db, NULL, version);
    const bool has_changed = newest.version.number != change->newest->version.number ||
                             newest.is_current != change->newest->is_current;
    *write->status = has_changed   ? STORE_POLICY_CHANGED
                     : is_deletion ? STORE_OK
                                   : check_next_version(db, change, write->policy);
    if (*write->status) {
        return;
    }
    db_run(db, "UPDATE policies SET is_current = 0 WHERE name = ? AND version = ?",
           WITH(db_string(change->name), db_integer(newest.version.number)));
    version.number = newest.version.number + !is_deletion;
    if (!is_deletion) {
        insert_version(db, change, version.number);
    }
    struct new_event event = event_begin(
        db, is_deletion ? EVENT_POLICY_DELETED : EVENT_POLICY_WRITTEN, change->actor, NULL);
    event.policy = version;
    json_add_string(&event.detail, "policy", version.name);
    json_add_integer(&event.detail, "version", version.number);
    event_insert(db, &event);
    *write->policy = find_policy(db, NULL, version);
}

bool store_change_policy(struct store *store, struct arena *arena,
                         const struct policy_change *change, struct policy_record *policy,
                         enum store_status *status, struct error *error)
{
    return store_write(store, arena, change_policy, &(struct policy_write){change, policy, status},
                       error);
}
