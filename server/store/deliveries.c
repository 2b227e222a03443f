#include "server/store/deliveries.h"

#include "server/store/rows.h"

void store_set_destinations(struct store *store, const char *const *destinations)
{
    store->destinations = destinations;
}

bool store_next_delivery(struct store *store, struct arena *arena, const char *destination,
                         int64_t now, struct delivery *delivery, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    sqlite3_stmt *row = db_row(&db,
                               "SELECT " RECORD_COLUMNS ", attempts FROM outbox"
                               " WHERE destination = ? AND due_at <= ? ORDER BY due_at LIMIT 1",
                               WITH(db_string(destination), db_integer(now)));
    *delivery = (struct delivery){destination, record_of_row(&db, row),
                                  row ? sqlite3_column_int64(row, RECORD_COLUMN_COUNT) : 0};
    return store_end_read(store, &db);
}

bool store_postpone_delivery(struct store *store, const struct delivery *delivery, int64_t due_at,
                             struct error *error)
{
    return store_run(store,
                     "UPDATE outbox SET attempts = attempts + 1, due_at = ?"
                     " WHERE destination = ? AND created_at = ?",
                     WITH(db_integer(due_at), db_string(delivery->destination),
                          db_integer(delivery->job.created_at)),
                     NULL, error);
}

bool store_remove_delivery(struct store *store, const struct delivery *delivery,
                           struct error *error)
{
    return store_run(store, "DELETE FROM outbox WHERE destination = ? AND created_at = ?",
                     WITH(db_string(delivery->destination), db_integer(delivery->job.created_at)),
                     NULL, error);
}

bool store_count_deliveries(struct store *store, int64_t *count, struct error *error)
{
    struct db db = store_begin_read(store, NULL, error);
    *count = db_number(&db, "SELECT count(*) FROM outbox", NULL);
    return store_end_read(store, &db);
}

bool store_expire_deliveries(struct store *store, int64_t before, int *count, struct error *error)
{
    return store_run(store, "DELETE FROM outbox WHERE finished_at < ?", WITH(db_integer(before)),
                     count, error);
}
