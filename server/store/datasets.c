/* The rows that list uploads, and the rules for deleting them. */
#include "server/store/datasets.h"

#include "server/store/dataset_files.h"
#include "server/store/upload_storage.h"

#define DATASET_ROWS "SELECT digest, nullif(name, ''), bytes, created_at, number FROM datasets"

static struct dataset_record dataset_of_row(struct db *db, struct db_rows *row)
{
    if (!row) {
        return (struct dataset_record){0};
    }
    return (struct dataset_record){.digest = db_column(db, row, 0).data,
                                   .name = db_column(db, row, 1).data,
                                   .bytes = db_column_integer(db, row, 2),
                                   .created_at = db_column_integer(db, row, 3),
                                   .number = db_column_integer(db, row, 4)};
}

static struct dataset_record find(struct db *db, struct dataset_key key)
{
    const char *sql = key.digest ? DATASET_ROWS " WHERE digest = ? ORDER BY number + 0 DESC LIMIT 1"
                                 : DATASET_ROWS " WHERE name = ? ORDER BY number DESC LIMIT 1";
    return dataset_of_row(db, db_row(db, sql, WITH(db_string(key.digest ? key.digest : key.name))));
}

struct dataset_addition {
    struct dataset_record *dataset;
    const char *job;
};

static void add_rows(struct db *db, void *data)
{
    const struct dataset_addition *addition = data;
    struct dataset_record *dataset = addition->dataset;
    struct db_rows *row = db_row(db, "SELECT clock_now(), next_sequence()", NULL);
    dataset->created_at = db_column_integer(db, row, 0);
    dataset->number = db_column_integer(db, row, 1);
    db_run(db,
           "INSERT INTO datasets (number, digest, name, bytes, created_at)"
           " VALUES (?, ?, coalesce(?, ''), ?, ?) ON CONFLICT (digest, name, uploaded_by)"
           " DO UPDATE SET number = excluded.number, created_at = excluded.created_at",
           WITH(db_integer(dataset->number), db_string(dataset->digest), db_string(dataset->name),
                db_integer(dataset->bytes), db_integer(dataset->created_at)));
    db_run(
        db,
        "INSERT INTO dataset_uses SELECT number, ? FROM jobs WHERE id = ? ON CONFLICT DO NOTHING",
        WITH(db_string(dataset->digest), db_string(addition->job)));
}

bool store_add_dataset(struct store *store, const char *path, struct dataset_record *dataset,
                       const char *job, struct error *error)
{
    return dataset_file_add(store, path, dataset->digest, add_rows,
                            &(struct dataset_addition){dataset, job}, error);
}

bool store_find_dataset(struct store *store, struct arena *arena, struct dataset_key key,
                        struct dataset_record *dataset, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    *dataset = find(&db, key);
    return store_end_read(store, &db);
}

bool store_list_datasets(struct store *store, struct arena *arena, const char *name,
                         struct page page, struct dataset_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_builder sql = db_builder(&db);
    db_append(&sql, DATASET_ROWS " WHERE number < ?", WITH(db_integer(page.before)));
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

/* Whether the bytes may go. */
static enum store_status check_unneeded(struct db *db, const char *digest)
{
    const struct db_value *values = WITH(db_string(digest));
    if (db_number(db, "SELECT 1 FROM queue JOIN dataset_uses USING (job) WHERE digest = ? LIMIT 1",
                  values)) {
        return STORE_DATASET_IN_USE;
    }
    return db_number(db,
                     "SELECT 1 FROM aliases JOIN dataset_uses USING (job) WHERE digest = ? LIMIT 1",
                     values)
               ? STORE_DATASET_ALIASED
               : STORE_OK;
}

static void delete_row(struct db *db, const struct dataset_record *dataset)
{
    db_run(db, "DELETE FROM datasets WHERE number = ?", WITH(db_integer(dataset->number)));
    dataset_file_release(db, dataset->digest);
}

static void delete_by_key(struct db *db, void *data)
{
    struct dataset_deletion *deletion = data;
    const struct dataset_record dataset = find(db, deletion->key);
    const struct db_value *digest = WITH(db_string(dataset.digest));
    const bool loses_bytes =
        deletion->key.digest ||
        db_number(db, "SELECT count(*) FROM datasets WHERE digest = ?", digest) == 1;
    deletion->status = !dataset.digest ? STORE_NO_DATASET
                       : loses_bytes   ? check_unneeded(db, dataset.digest)
                                       : STORE_OK;
    deletion->deleted = deletion->status ? (struct dataset_record){0} : dataset;
    if (deletion->status) {
        return;
    }
    delete_row(db, &dataset);
    if (loses_bytes) {
        db_run(db, "DELETE FROM datasets WHERE digest = ?", digest);
    }
}

static void delete_expired(struct db *db, void *data)
{
    struct dataset_deletion *deletion = data;
    struct db_rows *row =
        db_row(db,
               DATASET_ROWS " d WHERE number > ? AND created_at < (SELECT clock_now() - ?)"
                            " AND NOT EXISTS (SELECT 1 FROM dataset_uses WHERE digest = d.digest)"
                            " AND (name = '' OR EXISTS (SELECT 1 FROM datasets"
                            " WHERE name = d.name AND number > d.number)) ORDER BY number LIMIT 1",
               WITH(db_integer(deletion->after), db_integer(deletion->age)));
    deletion->deleted = dataset_of_row(db, row);
    if (deletion->deleted.digest) {
        delete_row(db, &deletion->deleted);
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
