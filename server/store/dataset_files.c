/* A file is durable before its row is written, and is removed after its last row, so no row ever
 * lacks its file. No transaction stays open while a file moves. Instead a server first records a
 * claim on the digest:
 *
 * - A file is removed only if no row has its digest and no other claim on it is current.
 * - A file is written only when no removal of it is current.
 * - A claim that has expired marks a file that may be left over, and is removed in the same way. */
#include "server/store/dataset_files.h"

#include "server/runtime/clock.h"
#include "server/store/datasets.h"
#include "server/store/upload_storage.h"

static const int64_t WRITE_CLAIM_TIME = 24 * MICROSECONDS_PER_HOUR;
static const int64_t REMOVAL_CLAIM_TIME = 120 * MICROSECONDS_PER_SECOND;

#define CURRENT_CLAIMS "SELECT 1 FROM file_claims WHERE digest = ? AND expires_at > clock_now()"

struct file_claim {
    const char *digest;
    int64_t number; /* 0: the claim was not granted */
    write_function add_rows;
    void *data;
};

static int64_t insert_claim(struct db *db, const char *digest, bool is_removal, int64_t expires_at)
{
    const int64_t number = db_number(db, "SELECT next_sequence()", NULL);
    db_run(db, "INSERT INTO file_claims VALUES (?, ?, ?, ?)",
           WITH(db_integer(number), db_string(digest), db_integer(is_removal),
                db_integer(expires_at)));
    return number;
}

static void claim_for_writing(struct db *db, void *data)
{
    struct file_claim *claim = data;
    const int64_t now = db_number(db, "SELECT clock_now()", NULL);
    const bool is_blocked =
        db_number(db, CURRENT_CLAIMS " AND is_removal = 1", WITH(db_string(claim->digest)));
    claim->number = is_blocked ? 0 : insert_claim(db, claim->digest, false, now + WRITE_CLAIM_TIME);
}

static void finish_writing(struct db *db, void *data)
{
    const struct file_claim *claim = data;
    claim->add_rows(db, claim->data);
    db_run(db, "DELETE FROM file_claims WHERE number = ?", WITH(db_integer(claim->number)));
}

static void give_up(struct store *store, const struct file_claim *claim)
{
    struct error ignored;
    store_run(store, "UPDATE file_claims SET expires_at = 0 WHERE number = ?",
              WITH(db_integer(claim->number)), NULL, &ignored);
}

bool dataset_file_add(struct store *store, const char *path, const char *digest,
                      write_function add_rows, void *data, struct error *error)
{
    struct file_claim claim = {.digest = digest, .add_rows = add_rows, .data = data};
    for (int64_t pause = 0;;) {
        if (!store_write(store, NULL, claim_for_writing, &claim, error)) {
            return false;
        }
        if (claim.number) {
            break;
        }
        if (clock_back_off(&pause)) {
            return FAIL_AS(error, ERROR_SYSTEM,
                           "an upload of the same bytes is being deleted; try again shortly");
        }
    }
    if (upload_storage_put(store->uploads, path, digest, error) &&
        store_write(store, NULL, finish_writing, &claim, error)) {
        return true;
    }
    struct error ignored;
    give_up(store, &claim);
    dataset_file_remove(store, digest, &ignored);
    return false;
}

void dataset_file_release(struct db *db, const char *digest)
{
    insert_claim(db, digest, false, 0);
}

static void claim_for_removal(struct db *db, void *data)
{
    struct file_claim *claim = data;
    const struct db_value *digest = WITH(db_string(claim->digest));
    const int64_t now = db_number(db, "SELECT clock_now()", NULL);
    db_run(db, "DELETE FROM file_claims WHERE digest = ? AND expires_at <= clock_now()", digest);
    const bool is_kept = db_number(db, "SELECT 1 FROM datasets WHERE digest = ? LIMIT 1", digest) ||
                         db_number(db, "SELECT 1 FROM file_claims WHERE digest = ?", digest);
    claim->number = is_kept ? 0 : insert_claim(db, claim->digest, true, now + REMOVAL_CLAIM_TIME);
}

/* A server that was frozen for half of its claim's time leaves the file for a later sweep. */
bool dataset_file_remove(struct store *store, const char *digest, struct error *error)
{
    const int64_t deadline = clock_steady() + REMOVAL_CLAIM_TIME / 2;
    struct file_claim claim = {.digest = digest};
    if (!store_write(store, NULL, claim_for_removal, &claim, error)) {
        return false;
    }
    if (!claim.number || clock_steady() > deadline) {
        return true;
    }
    if (!upload_storage_remove(store->uploads, digest, error)) {
        give_up(store, &claim);
        return false;
    }
    return store_run(store, "DELETE FROM file_claims WHERE number = ?",
                     WITH(db_integer(claim.number)), NULL, error);
}

bool store_remove_orphan_files(struct store *store, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    bool ok = arena || FAIL_MEMORY(error);
    for (const char *digest = ""; ok && digest;) {
        struct db db = store_begin_read(store, arena, error);
        struct db_rows *row = db_row(
            &db,
            "SELECT min(digest) FROM file_claims WHERE digest > ? AND expires_at <= clock_now()",
            WITH(db_string(digest)));
        digest = db_column(&db, row, 0).data;
        ok = store_end_read(store, &db) && (!digest || dataset_file_remove(store, digest, error));
    }
    arena_destroy(arena);
    return ok;
}
