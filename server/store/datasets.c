/* A file is durable before its row is written, and removed after its last row. A crash in between
 * can leave a file with no row, which a later upload reuses, but never a row with no file. */
#include "server/store/datasets.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "server/runtime/files.h"
#include "server/store/state.h"

#define DATASET_ROWS "SELECT digest, nullif(name, ''), bytes, created_at FROM datasets"

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const struct store *store, const char *digest)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", store->datasets_folder, digest);
    return path;
}

static struct dataset_record dataset_of_row(struct db *db, sqlite3_stmt *row)
{
    if (!row) {
        return (struct dataset_record){0};
    }
    return (struct dataset_record){db_column(db, row, 0).data, db_column(db, row, 1).data,
                                   sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
}

static struct dataset_record find(struct db *db, struct dataset_key key)
{
    const char *sql = key.digest ? DATASET_ROWS " WHERE digest = ? ORDER BY created_at DESC"
                                 : DATASET_ROWS " WHERE name = ? ORDER BY created_at DESC";
    return dataset_of_row(db, db_row(db, sql, WITH(db_string(key.digest ? key.digest : key.name))));
}

/* Called with the files' mutex held. */
static void remove_file_unless_listed(struct store *store, const char *digest)
{
    struct error ignored;
    struct db db = store_begin_read(store, NULL, &ignored);
    const bool is_listed =
        db_number(&db, "SELECT 1 FROM datasets WHERE digest = ?", WITH(db_string(digest)));
    if (store_end_read(store, &db) && !is_listed) {
        const struct path path = path_of(store, digest);
        unlink(path.text);
    }
}

struct addition {
    struct dataset_record *dataset;
    const char *job;
};

static void add_row(struct db *db, void *data)
{
    const struct addition *addition = data;
    struct dataset_record *dataset = addition->dataset;
    dataset->created_at = db_tick(db);
    db_run(db, "REPLACE INTO datasets VALUES (?, ?, ifnull(?, ''), ?)",
           WITH(db_integer(dataset->created_at), db_string(dataset->digest),
                db_string(dataset->name), db_integer(dataset->bytes)));
    db_run(db, "INSERT OR IGNORE INTO dataset_uses SELECT created_at, ? FROM jobs WHERE id = ?",
           WITH(db_string(dataset->digest), db_string(addition->job)));
}

bool store_add_dataset(struct store *store, const char *path, struct dataset_record *dataset,
                       const char *job, struct error *error)
{
    if (!file_sync(path, error)) {
        return false;
    }
    const struct path kept = path_of(store, dataset->digest);
    pthread_mutex_lock(&store->files_mutex);
    const bool ok = (rename(path, kept.text) == 0 || FAIL_ON_FILE(error, "keep", "the upload")) &&
                    file_sync(store->datasets_folder, error) &&
                    store_write(store, NULL, add_row, &(struct addition){dataset, job}, error);
    if (!ok) {
        remove_file_unless_listed(store, dataset->digest);
    }
    pthread_mutex_unlock(&store->files_mutex);
    return ok;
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
    const struct db_value before = db_integer(page.before);
    sqlite3_stmt *rows =
        name ? db_query(&db,
                        DATASET_ROWS " WHERE created_at < ? AND name = ? ORDER BY created_at DESC",
                        WITH(before, db_string(name)))
             : db_query(&db, DATASET_ROWS " WHERE created_at < ? ORDER BY created_at DESC",
                        WITH(before));
    *list = (struct dataset_list){.items = db_alloc(&db, page.limit, sizeof *list->items)};
    while (list->count < page.limit && db_next(&db, rows)) {
        list->items[list->count++] = dataset_of_row(&db, rows);
    }
    list->has_more = list->count == page.limit && db_next(&db, rows);
    return store_end_read(store, &db);
}

bool store_open_dataset(struct store *store, const char *digest, int *descriptor,
                        struct error *error)
{
    const struct path path = path_of(store, digest);
    *descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0 && errno == ENOENT) {
        return FAIL(error, "the upload's file is missing; upload it again");
    }
    return *descriptor >= 0 || FAIL_ON_FILE(error, "open", "the upload");
}

struct removal {
    struct dataset_key key;
    int64_t after, before;
    struct dataset_record deleted;
    enum refusal refusal;
};

static void delete_row(struct db *db, const struct dataset_record *dataset)
{
    db_run(db, "DELETE FROM datasets WHERE created_at = ?", WITH(db_integer(dataset->created_at)));
}

static bool is_needed(struct db *db, const char *digest)
{
    return db_number(db, "SELECT 1 FROM dataset_uses JOIN requests USING (job) WHERE digest = ?",
                     WITH(db_string(digest)));
}

static void delete_by_key(struct db *db, void *data)
{
    struct removal *removal = data;
    const struct dataset_record dataset = find(db, removal->key);
    const struct db_value digest = db_string(dataset.digest);
    db_reset(db);
    const bool loses_bytes =
        removal->key.digest ||
        db_number(db, "SELECT count(*) FROM datasets WHERE digest = ?", WITH(digest)) == 1;
    removal->refusal = !dataset.digest                                ? REFUSAL_NO_DATASET
                       : loses_bytes && is_needed(db, dataset.digest) ? REFUSAL_DATASET_IN_USE
                                                                      : REFUSAL_NONE;
    removal->deleted = removal->refusal ? (struct dataset_record){0} : dataset;
    if (!removal->refusal && loses_bytes) {
        db_run(db, "DELETE FROM datasets WHERE digest = ?", WITH(digest));
    } else if (!removal->refusal) {
        delete_row(db, &dataset);
    }
}

static void delete_expired(struct db *db, void *data)
{
    struct removal *removal = data;
    sqlite3_stmt *row = db_row(
        db,
        DATASET_ROWS " d WHERE created_at > ? AND created_at < ?"
                     " AND NOT EXISTS (SELECT 1 FROM dataset_uses WHERE digest = d.digest)"
                     " AND (name = '' OR EXISTS (SELECT 1 FROM datasets"
                     " WHERE name = d.name AND created_at > d.created_at)) ORDER BY created_at",
        WITH(db_integer(removal->after), db_integer(removal->before)));
    removal->deleted = dataset_of_row(db, row);
    db_reset(db);
    delete_row(db, &removal->deleted);
}

static bool remove_dataset(struct store *store, struct arena *arena,
                           void (*delete_rows)(struct db *db, void *data), struct removal *removal,
                           struct error *error)
{
    pthread_mutex_lock(&store->files_mutex);
    const bool ok = store_write(store, arena, delete_rows, removal, error);
    if (ok && removal->deleted.digest) {
        remove_file_unless_listed(store, removal->deleted.digest);
    }
    pthread_mutex_unlock(&store->files_mutex);
    return ok;
}

bool store_delete_dataset(struct store *store, struct arena *arena, struct dataset_key key,
                          enum refusal *refusal, struct error *error)
{
    struct removal removal = {.key = key};
    const bool ok = remove_dataset(store, arena, delete_by_key, &removal, error);
    *refusal = removal.refusal;
    return ok;
}

bool store_expire_dataset(struct store *store, struct arena *arena, int64_t before,
                          struct dataset_record *dataset, struct error *error)
{
    struct removal removal = {.after = dataset->created_at, .before = before};
    const bool ok = remove_dataset(store, arena, delete_expired, &removal, error);
    *dataset = removal.deleted;
    return ok;
}
