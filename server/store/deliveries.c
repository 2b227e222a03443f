#include "server/store/deliveries.h"

#include "server/store/rows.h"

/* A delivery that is due later than any pause allows was put off while the clock was ahead. */
#define FIRST_WHERE(condition)                                                                     \
    "SELECT " RECORD_COLUMNS                                                                       \
    ", claims + 1 FROM outbox WHERE destination = ? AND due_at " condition                         \
    " ORDER BY due_at, change LIMIT 1"
#define DUE FIRST_WHERE("<= (SELECT clock_now() + ?)")
#define STRANDED FIRST_WHERE("> (SELECT clock_now() + ?)")

void store_set_destinations(struct store *store, const char *const *destinations)
{
    store->destinations = destinations;
}

static struct db_rows *find_due(struct db *db, const char *destination, bool claims)
{
    struct db_rows *row = db_row(db, claims ? DB_CLAIMING(db, DUE) : DUE,
                                 WITH(db_string(destination), db_integer(0)));
    return row ? row
               : db_row(db, claims ? DB_CLAIMING(db, STRANDED) : STRANDED,
                        WITH(db_string(destination), db_integer(DELIVERY_LONGEST_PAUSE)));
}

struct delivery_claim {
    struct delivery *delivery;
    int64_t lease;
};

static void claim_delivery(struct db *db, void *data)
{
    const struct delivery_claim *claim = data;
    struct delivery *delivery = claim->delivery;
    struct db_rows *row = find_due(db, delivery->destination, true);
    delivery->job = record_of_row(db, row);
    if (row) {
        delivery->attempt = db_column_integer(db, row, RECORD_COLUMN_COUNT);
        db_run(db,
               "UPDATE outbox SET claims = claims + 1, due_at = clock_now() + ?"
               " WHERE destination = ? AND number = ?",
               WITH(db_integer(claim->lease), db_string(delivery->destination),
                    db_integer(delivery->job.number)));
    }
}

/* Most calls find nothing, and a read costs less than a write. */
bool store_claim_delivery(struct store *store, struct arena *arena, const char *destination,
                          struct delivery *delivery, struct error *error)
{
    *delivery = (struct delivery){.destination = destination};
    struct db db = store_begin_read(store, arena, error);
    const bool is_due = find_due(&db, destination, false) != NULL;
    struct delivery_claim claim = {delivery, store->settings.lease};
    return store_end_read(store, &db) &&
           (!is_due || store_write_concurrent(store, arena, claim_delivery, &claim, error));
}

bool store_postpone_delivery(struct store *store, const struct delivery *delivery, int64_t pause,
                             struct error *error)
{
    return store_run(store,
                     "UPDATE outbox SET due_at = clock_now() + ?"
                     " WHERE destination = ? AND number = ? AND claims = ?",
                     WITH(db_integer(pause), db_string(delivery->destination),
                          db_integer(delivery->job.number), db_integer(delivery->attempt)),
                     NULL, error);
}

bool store_remove_delivery(struct store *store, const struct delivery *delivery,
                           struct error *error)
{
    return store_run(store, "DELETE FROM outbox WHERE destination = ? AND number = ?",
                     WITH(db_string(delivery->destination), db_integer(delivery->job.number)), NULL,
                     error);
}

bool store_count_deliveries(struct store *store, int64_t *count, struct error *error)
{
    struct db db = store_begin_read(store, NULL, error);
    *count = db_number(&db, "SELECT count(*) FROM outbox", NULL);
    return store_end_read(store, &db);
}

bool store_expire_deliveries(struct store *store, int64_t age, int *count, struct error *error)
{
    return store_run(store, "DELETE FROM outbox WHERE finished_at < clock_now() - ?",
                     WITH(db_integer(age)), count, error);
}
