/* What SQLite and PostgreSQL each supply beneath db.h. Private to this folder. */
#pragma once

#include "server/store/db.h"

enum transaction_flags {
    TRANSACTION_EXCLUSIVE = 1, /* no other write is in progress on any server */
    TRANSACTION_SYNCED = 2     /* it survives a power cut once it has been committed */
};

/* The start of each driver's own connection. */
struct db_connection {
    const struct db_driver *driver;
    struct db_connection *next_idle;
};

/* Functions that take a struct db are called only while it has not failed, except for release(). */
struct db_driver {
    const char *dialect; /* as in the names of migrations */
    size_t first_schema; /* the number of the first migration that applies */
    size_t reader_limit; /* connections for reading */

    /* `target` is a path or a URI. NULL on failure. */
    struct db_connection *(*open)(const char *target, bool is_writer, int64_t lease,
                                  struct error *error);
    void (*close)(struct db_connection *connection);
    bool (*is_usable)(struct db_connection *connection);

    struct db_rows *(*query)(struct db *db, const char *sql, const struct db_value *values);
    bool (*next)(struct db *db, struct db_rows *rows);
    struct text (*text)(struct db *db, struct db_rows *row, int column);
    int64_t (*integer)(struct db_rows *row, int column);
    void (*run)(struct db *db, const char *sql, const struct db_value *values);
    int (*change)(struct db *db, const char *sql, const struct db_value *values);
    void (*script)(struct db *db, const char *sql);

    void (*snapshot)(struct db *db);
    void (*begin)(struct db *db, unsigned flags);
    /* True if the commit shows that the database can be written. */
    bool (*commit)(struct db *db);
    /* Ends every query, and rolls back a transaction that is still open. */
    void (*release)(struct db *db);

    /* How many migrations have been applied. Fails if the database is not Assay's. */
    size_t (*read_version)(struct db *db);
    void (*write_version)(struct db *db, size_t version);
};

extern const struct db_driver sqlite_driver;
extern const struct db_driver postgres_driver;

/* Fails the use, unless it has failed already. */
void db_fail(struct db *db, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);

/* Accepts NULL. */
void db_close(struct db_connection *connection);

/* Applies the migrations that the database lacks. Call it outside a transaction. */
void db_migrate(struct db *db);

/* The schema's version. Fails unless the database is Assay's, and no newer than this program. */
size_t db_check_version(struct db *db);

/* Writes a snapshot of Assay's database at `path` to the file `copy`, which it replaces. */
bool sqlite_copy(const char *path, const char *copy, struct error *error);

/* The highest sequence number in any table. */
#define LAST_SEQUENCE                                                                              \
    "SELECT max(last) FROM (SELECT max(change) AS last FROM jobs"                                  \
    " UNION ALL SELECT max(change) FROM deletions UNION ALL SELECT max(number) FROM datasets"      \
    " UNION ALL SELECT max(number) FROM file_claims UNION ALL SELECT max(number) FROM events) "    \
    "ends"

/* Gets a migrated SQLite database ready for its one writer, and checks a small one for damage. */
void sqlite_start_writing(struct db *db);
