/* The rows that list uploads, and the rules for deleting them. */
#include "server/store/datasets.h"

#include "server/store/audit_rows.h"
#include "server/store/dataset_files.h"
#include "server/store/upload_storage.h"

#define DATASET_ROWS                                                                               \
    "SELECT digest, nullif(name, ''), bytes, created_at, number, nullif(uploaded_by, '') FROM "    \
    "datasets"

#define PINNED_DIGESTS                                                                             \
    "SELECT 1 FROM policy_uses u JOIN policies p ON p.name = u.policy AND p.version = u.version "  \
    "WHERE is_current = 1"

static struct dataset_record dataset_of_row(struct db *db, struct db_rows *row)
{
    if (!row) {
        return (struct dataset_record){0};
    }
    return (struct dataset_record){.digest = db_column(db, row, 0).data,
                                   .name = db_column(db, row, 1).data,
                                   .bytes = db_column_integer(db, row, 2),
                                   .created_at = db_column_integer(db, row, 3),
                                   .number = db_column_integer(db, row, 4),
                                   .uploaded_by = db_column(db, row, 5).data};
}

static struct db_value owner_name(struct upload_owner owner)
{
    return db_string(owner.name ? owner.name : "");
}

static struct dataset_record find(struct db *db, struct dataset_key key)
{
    const char *sql = key.digest ? DATASET_ROWS " WHERE digest = ? AND (uploaded_by = ? OR ? = 0)"
                                                " ORDER BY number + 0 DESC LIMIT 1"
                                 : DATASET_ROWS
                          " WHERE name = ? AND (uploaded_by = ? OR (? = 0 AND is_shared = 1))"
                          " ORDER BY number DESC LIMIT 1";
    return dataset_of_row(db, db_row(db, sql,
                                     WITH(db_string(key.digest ? key.digest : key.name),
                                          owner_name(key.owner), db_integer(key.owner.is_scoped))));
}

static bool may_share_name(struct db *db, struct upload_owner owner, const char *name)
{
    return !owner.is_scoped && !(owner.is_submitter && name &&
                                 db_number(db,
                                           "SELECT 1 FROM datasets WHERE name = ? AND is_shared = "
                                           "1 AND uploaded_by <> ? LIMIT 1",
                                           WITH(db_string(name), owner_name(owner))));
}

struct dataset_addition {
    struct dataset_record *dataset;
    struct upload_owner owner;
    const char *job;
};

static void add_rows(struct db *db, void *data)
{
    const struct dataset_addition *addition = data;
    struct dataset_record *dataset = addition->dataset;
    struct db_rows *row = db_row(db, "SELECT clock_now(), next_sequence()", NULL);
    dataset->created_at = db_column_integer(db, row, 0);
    dataset->number = db_column_integer(db, row, 1);
    dataset->uploaded_by = addition->owner.name;
    const bool is_shared = may_share_name(db, addition->owner, dataset->name);
    db_run(db,
           "INSERT INTO datasets (uploaded_by, is_shared, number, digest, name, bytes, created_at)"
           " VALUES (coalesce((SELECT submitted_by FROM jobs WHERE id = ?), ?), ?, ?, ?,"
           " coalesce(?, ''), ?, ?) ON CONFLICT (digest, name, uploaded_by)"
           " DO UPDATE SET number = excluded.number, created_at = excluded.created_at,"
           " is_shared = excluded.is_shared",
           WITH(db_string(addition->job), owner_name(addition->owner), db_integer(is_shared),
                db_integer(dataset->number), db_string(dataset->digest), db_string(dataset->name),
                db_integer(dataset->bytes), db_integer(dataset->created_at)));
    db_run(
        db,
        "INSERT INTO dataset_uses SELECT number, ? FROM jobs WHERE id = ? ON CONFLICT DO NOTHING",
        WITH(db_string(dataset->digest), db_string(addition->job)));
}

bool store_add_dataset(struct store *store, const char *path, struct upload_owner owner,
                       struct dataset_record *dataset, const char *job, struct error *error)
{
    return dataset_file_add(store, path, dataset->digest, add_rows,
                            &(struct dataset_addition){dataset, owner, job}, error);
}

bool store_find_dataset(struct store *store, struct arena *arena, struct dataset_key key,
                        struct dataset_record *dataset, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *dataset = find(&db, key);
    return store_end_read(store, &db);
}

bool store_list_datasets(struct store *store, struct arena *arena, struct upload_owner owner,
                         const char *name, struct page page, struct dataset_list *list,
                         struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_builder sql = db_builder(&db);
    db_append(&sql, DATASET_ROWS " WHERE number < ?", WITH(db_integer(page.before)));
    if (owner.is_scoped) {
        db_append(&sql, " AND uploaded_by = ?", WITH(owner_name(owner)));
    }
    if (name) {
        db_append(&sql, " AND name = ?", WITH(db_string(name)));
    }
    db_append(&sql, " ORDER BY number DESC LIMIT ?", WITH(db_integer((int64_t)page.limit + 1)));
    struct db_rows *rows = db_query_built(&db, &sql);
    *list = (struct dataset_list){.items = db_alloc(&db, page.limit, sizeof *list->items)};
    while (list->count < page.limit && db_next(&db, rows)) {
        list->items[list->count++] = dataset_of_row(&db, rows);
    }
    list->has_more = list->count == page.limit && db_next(&db, rows);
    return store_end_read(store, &db);
}

bool store_open_dataset(struct store *store, const struct context *context, const char *digest,
                        bool always_checks, int *descriptor, struct error *error)
{
    return upload_storage_get(store->uploads, context, digest, always_checks, descriptor, error);
}

struct dataset_deletion {
    struct dataset_key key;
    int64_t after; /* for retention: only later numbers, and only uploads of this age */
    int64_t age;
    struct dataset_record deleted;
    enum store_status status;
};

/* Whether the bytes may go. The most lasting reason comes first. */
static enum store_status check_unneeded(struct db *db, const char *digest)
{
    static const struct {
        const char *sql;
        enum store_status status;
    } needs[] = {{"SELECT 1 FROM promotions JOIN dataset_uses USING (job) WHERE digest = ? AND "
                  "under_policy = 1 LIMIT 1",
                  STORE_DATASET_PROMOTED},
                 {PINNED_DIGESTS " AND digest = ? LIMIT 1", STORE_DATASET_PINNED},
                 {"SELECT 1 FROM aliases JOIN dataset_uses USING (job) WHERE digest = ? LIMIT 1",
                  STORE_DATASET_ALIASED},
                 {"SELECT 1 FROM queue JOIN dataset_uses USING (job) WHERE digest = ? LIMIT 1",
                  STORE_DATASET_IN_USE}};
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (db_number(db, needs[i].sql, WITH(db_string(digest)))) {
            return needs[i].status;
        }
    }
    return STORE_OK;
}

/* The rows that a deletion covers: those of the digest ?1, and unless it is 0 the number ?2, and
 * unless ?4 is 0 the owner ?3. */
#define IS_COVERED "(?2 IN (0, number) AND (uploaded_by = ?3 OR ?4 = 0))"

static void delete_by_key(struct db *db, void *data)
{
    struct dataset_deletion *deletion = data;
    const struct dataset_key key = deletion->key;
    const struct dataset_record dataset = find(db, key);
    const struct db_value *covered =
        WITH(db_string(dataset.digest), db_integer(key.digest ? 0 : dataset.number),
             owner_name(key.owner), db_integer(key.owner.is_scoped));
    const bool keeps_bytes = db_number(
        db, "SELECT 1 FROM datasets WHERE digest = ?1 AND NOT " IS_COVERED " LIMIT 1", covered);
    deletion->status = !dataset.digest ? STORE_NO_DATASET
                       : keeps_bytes   ? STORE_OK
                                       : check_unneeded(db, dataset.digest);
    deletion->deleted = deletion->status ? (struct dataset_record){0} : dataset;
    if (deletion->status) {
        return;
    }
    db_run(db, "DELETE FROM datasets WHERE digest = ?1 AND " IS_COVERED, covered);
    dataset_file_release(db, dataset.digest);
    struct new_event event = event_begin(db, EVENT_DATASET_DELETED, key.owner.name, NULL);
    json_add_string(&event.detail, "digest", dataset.digest);
    json_add_string(&event.detail, "name", dataset.name);
    event_insert(db, &event);
}

static void delete_expired(struct db *db, void *data)
{
    struct dataset_deletion *deletion = data;
    struct db_rows *row =
        db_row(db,
               DATASET_ROWS
               " d WHERE number > ? AND created_at < (SELECT clock_now() - ?)"
               " AND NOT EXISTS (SELECT 1 FROM dataset_uses WHERE digest = d.digest)"
               " AND NOT EXISTS (" PINNED_DIGESTS " AND u.digest = d.digest)"
               " AND (name = '' OR EXISTS (SELECT 1 FROM datasets"
               " WHERE name = d.name AND number > d.number AND is_shared = d.is_shared"
               " AND (is_shared = 1 OR uploaded_by = d.uploaded_by))) ORDER BY number LIMIT 1",
               WITH(db_integer(deletion->after), db_integer(deletion->age)));
    deletion->deleted = dataset_of_row(db, row);
    if (deletion->deleted.digest) {
        db_run(db, "DELETE FROM datasets WHERE number = ?",
               WITH(db_integer(deletion->deleted.number)));
        dataset_file_release(db, deletion->deleted.digest);
    }
}

static bool delete_with_file(struct store *store, struct arena *arena, write_function delete_rows,
                             struct dataset_deletion *deletion, struct error *error)
{
    if (!store_write(store, arena, delete_rows, deletion, error)) {
        return false;
    }
    struct error ignored;
    if (deletion->deleted.digest) {
        dataset_file_remove(store, deletion->deleted.digest, &ignored);
    }
    return true;
}

bool store_delete_dataset(struct store *store, struct arena *arena, struct dataset_key key,
                          enum store_status *status, struct error *error)
{
    struct dataset_deletion deletion = {.key = key};
    const bool ok = delete_with_file(store, arena, delete_by_key, &deletion, error);
    *status = deletion.status;
    return ok;
}

bool store_expire_dataset(struct store *store, struct arena *arena, int64_t age,
                          struct dataset_record *dataset, struct error *error)
{
    struct dataset_deletion deletion = {.after = dataset->number, .age = age};
    const bool ok = delete_with_file(store, arena, delete_expired, &deletion, error);
    *dataset = deletion.deleted;
    return ok;
}
