/* The PostgreSQL driver. Connections are in libpq's pipeline mode: a statement whose reply is not
 * needed travels with the next query or commit, so a transaction takes few round trips. */
#include "server/store/postgres.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "server/store/driver.h"

enum {
    STATEMENT_LIMIT = 128,
    UNANSWERED_LIMIT = 256, /* statements and bytes that are sent before their replies are read */
    UNANSWERED_BYTES = 4 << 20,
    SHORTEST_TIMEOUT_MILLISECONDS = 5000,
    BOOLEAN_TYPE = 16, /* from pg_type */
    BIGINT_TYPE = 20,
    TEXT_TYPE = 25
};

/* The lock that concurrent writes share and an exclusive write holds alone. */
#define WRITE_LOCK "(1098085241, -2)"

/* A prepared statement, with the rows of its latest use. */
struct db_rows {
    char *sql;
    size_t length;
    char name[24];
    PGresult *result;
    int index;
};

struct postgres_connection {
    struct db_connection base;
    PGconn *handle;
    int timeout;    /* milliseconds of silence after which the database counts as gone */
    bool is_broken; /* it must be closed */
    bool had_error; /* statements sent after that were not prepared */
    bool is_in_transaction;
    size_t unanswered;
    size_t unanswered_bytes;
    size_t prepared_count;
    struct db_rows statements[STATEMENT_LIMIT]; /* the oldest gives way */
};

static struct postgres_connection *connection_of(const struct db *db)
{
    return (struct postgres_connection *)db->connection;
}

static void fail_as_lost(struct db *db, const char *cause)
{
    connection_of(db)->is_broken = true;
    db_fail(db, ERROR_SYSTEM, "the database cannot be reached: %.*s", (int)strcspn(cause, "\n"),
            cause);
}

/* For libpq's functions that return 1 when they succeed. */
static bool check(struct db *db, int code)
{
    if (code != 1) {
        fail_as_lost(db, PQerrorMessage(connection_of(db)->handle));
    }
    return code == 1;
}

/* SQLSTATE's classes 22 and 54 blame a value, and not the database. */
static void check_result(struct db *db, const PGresult *result)
{
    if (PQresultStatus(result) != PGRES_FATAL_ERROR) {
        return;
    }
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message || !severity || strcmp(severity, "ERROR") != 0) {
        fail_as_lost(db, message ? message : PQresultErrorMessage(result));
        return;
    }
    connection_of(db)->had_error = true;
    const enum error_kind kind = strncmp(state, "22", 2) == 0   ? ERROR_INPUT
                                 : strncmp(state, "54", 2) == 0 ? ERROR_LIMIT
                                                                : ERROR_SYSTEM;
    db_fail(db, kind, "the database failed: %s", message);
}

/* Sends what is buffered, until the next result can be taken without blocking. */
static bool await_result(struct db *db)
{
    const struct postgres_connection *connection = connection_of(db);
    for (;;) {
        const int unsent = PQflush(connection->handle);
        if (!check(db, unsent >= 0) || !PQisBusy(connection->handle)) {
            return unsent >= 0;
        }
        struct pollfd socket = {PQsocket(connection->handle), unsent ? POLLIN | POLLOUT : POLLIN,
                                0};
        if (poll(&socket, 1, connection->timeout) == 0) {
            fail_as_lost(db, "it does not answer");
            return false;
        }
        if (!check(db, PQconsumeInput(connection->handle))) {
            return false;
        }
    }
}

/* Reads the replies to all that has been sent. The last statement's is the caller's to clear. */
static PGresult *await_replies(struct db *db)
{
    struct postgres_connection *connection = connection_of(db);
    PGresult *last = NULL;
    connection->unanswered = connection->unanswered_bytes = 0;
    check(db, PQpipelineSync(connection->handle));
    /* One NULL follows each statement's result. Two in a row mean that libpq expects no more. */
    for (int nulls = 0; !connection->is_broken && check(db, nulls < 2) && await_result(db);) {
        PGresult *result = PQgetResult(connection->handle);
        nulls = result ? 0 : nulls + 1;
        if (result && PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            break;
        }
        if (result) {
            check_result(db, result);
            PQclear(last);
            last = result;
        }
    }
    return last;
}

static void send_once(struct db *db, const char *sql)
{
    check(db, PQsendQueryParams(connection_of(db)->handle, sql, 0, NULL, NULL, NULL, NULL, 0));
    connection_of(db)->unanswered++;
}

/* Turns ? and ?N into $N, numbered as SQLite numbers them. */
static const char *translate(struct arena *arena, const char *sql)
{
    struct buffer out = {.arena = arena};
    long highest = 0;
    for (bool is_quoted = false; *sql;) {
        is_quoted ^= *sql == '\'';
        if (*sql != '?' || is_quoted) {
            buffer_append(&out, (struct text){sql++, 1});
            continue;
        }
        char *end = (char *)sql + 1;
        const long number = ascii_is_digit(*end) ? strtol(end, &end, 10) : highest + 1;
        highest = MAX(highest, number);
        buffer_printf(&out, "$%ld", number);
        sql = end;
    }
    return out.failed ? NULL : out.data;
}

static void forget(struct db_rows *statement)
{
    PQclear(statement->result);
    free(statement->sql);
    *statement = (struct db_rows){0};
}

static struct db_rows *free_slot(struct db *db)
{
    struct postgres_connection *connection = connection_of(db);
    struct db_rows *slot;
    size_t tries = 0;
    do {
        slot = &connection->statements[connection->prepared_count++ % STATEMENT_LIMIT];
    } while (slot->result && ++tries < STATEMENT_LIMIT);
    if (slot->sql) {
        char sql[sizeof "DEALLOCATE " + sizeof slot->name];
        snprintf(sql, sizeof sql, "DEALLOCATE %s", slot->name);
        send_once(db, sql);
    }
    forget(slot);
    snprintf(slot->name, sizeof slot->name, "s%zu", connection->prepared_count);
    return slot;
}

/* The parameters of one statement, in libpq's binary form. */
struct postgres_parameters {
    int count;
    Oid *types;
    const char **values;
    int *lengths;
    int *formats;
};

static bool convert(struct arena *arena, const struct db_value *values,
                    struct postgres_parameters *out)
{
    size_t count = 0;
    while (values && values[count].type != DB_END) {
        count++;
    }
    *out = (struct postgres_parameters){(int)count, ARENA_NEW(arena, Oid, count),
                                        ARENA_NEW(arena, const char *, count),
                                        ARENA_NEW(arena, int, count), ARENA_NEW(arena, int, count)};
    uint64_t *integers = ARENA_NEW(arena, uint64_t, count);
    if (!out->types || !out->values || !out->lengths || !out->formats || !integers) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const bool is_text = values[i].type == DB_TEXT;
        integers[i] = htobe64((uint64_t)values[i].integer);
        out->types[i] = is_text ? TEXT_TYPE : BIGINT_TYPE;
        out->values[i] = is_text ? values[i].text.data : (const char *)&integers[i];
        out->lengths[i] = (int)(is_text ? values[i].text.size : sizeof *integers);
        out->formats[i] = 1;
        if (is_text && values[i].text.size > INT32_MAX) {
            return false;
        }
    }
    return true;
}

static struct db_rows *prepare(struct db *db, struct arena *arena, const char *sql,
                               const struct postgres_parameters *parameters)
{
    struct postgres_connection *connection = connection_of(db);
    const size_t length = strlen(sql);
    for (size_t i = 0; i < STATEMENT_LIMIT; i++) {
        struct db_rows *kept = &connection->statements[i];
        if (kept->length == length && memcmp(kept->sql, sql, length) == 0) {
            return kept;
        }
    }
    const char *translated = translate(arena, sql);
    struct db_rows *slot = free_slot(db);
    slot->sql = translated ? strdup(sql) : NULL;
    if (!slot->sql) {
        db_fail_memory(db);
        return NULL;
    }
    slot->length = length;
    check(db, PQsendPrepare(connection->handle, slot->name, translated, parameters->count,
                            parameters->types));
    return slot;
}

static struct db_rows *send_statement(struct db *db, const char *sql, const struct db_value *values)
{
    struct postgres_connection *connection = connection_of(db);
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct postgres_parameters parameters = {0};
    if (!arena || !convert(arena, values, &parameters)) {
        db_fail_memory(db);
    }
    struct db_rows *statement = db->failed ? NULL : prepare(db, arena, sql, &parameters);
    if (statement && !db->failed) {
        check(db,
              PQsendQueryPrepared(connection->handle, statement->name, parameters.count,
                                  parameters.values, parameters.lengths, parameters.formats, 0));
        connection->unanswered++;
        for (int i = 0; i < parameters.count; i++) {
            connection->unanswered_bytes += (size_t)parameters.lengths[i];
        }
    }
    arena_destroy(arena);
    return db->failed ? NULL : statement;
}

static struct db_rows *query(struct db *db, const char *sql, const struct db_value *values)
{
    struct db_rows *rows = send_statement(db, sql, values);
    if (rows) {
        PQclear(rows->result);
        rows->result = await_replies(db);
        rows->index = -1;
    }
    return rows;
}

static bool next(struct db *db, struct db_rows *rows)
{
    (void)db;
    return ++rows->index < PQntuples(rows->result);
}

static struct text column_text(struct db *db, struct db_rows *row, int column)
{
    (void)db;
    if (PQgetisnull(row->result, row->index, column)) {
        return (struct text){0};
    }
    return (struct text){PQgetvalue(row->result, row->index, column),
                         (size_t)PQgetlength(row->result, row->index, column)};
}

static int64_t column_integer(struct db_rows *row, int column)
{
    const char *value = PQgetvalue(row->result, row->index, column);
    return PQftype(row->result, column) == BOOLEAN_TYPE ? *value == 't' : strtoll(value, NULL, 10);
}

static void run(struct db *db, const char *sql, const struct db_value *values)
{
    const struct postgres_connection *connection = connection_of(db);
    if (send_statement(db, sql, values) &&
        (!connection->is_in_transaction || connection->unanswered >= UNANSWERED_LIMIT ||
         connection->unanswered_bytes >= UNANSWERED_BYTES)) {
        PQclear(await_replies(db));
    }
}

static int change(struct db *db, const char *sql, const struct db_value *values)
{
    struct db_rows *rows = query(db, sql, values);
    return db->failed ? 0 : (int)strtol(PQcmdTuples(rows->result), NULL, 10);
}

/* A script may run for as long as it needs, as a migration of a large table would. */
static void script(struct db *db, const char *sql)
{
    PGconn *handle = connection_of(db)->handle;
    if (connection_of(db)->unanswered > 0) {
        PQclear(await_replies(db));
    }
    if (!db->failed && check(db, PQexitPipelineMode(handle))) {
        PGresult *result = PQexec(handle, sql);
        check_result(db, result);
        PQclear(result);
        check(db, PQenterPipelineMode(handle));
    }
}

static void snapshot(struct db *db)
{
    connection_of(db)->is_in_transaction = true;
    run(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", NULL);
}

static void begin(struct db *db, unsigned flags)
{
    connection_of(db)->is_in_transaction = true;
    run(db, "BEGIN ISOLATION LEVEL READ COMMITTED", NULL);
    db_run(db,
           flags & TRANSACTION_EXCLUSIVE ? "SELECT pg_advisory_xact_lock" WRITE_LOCK
                                         : "SELECT pg_advisory_xact_lock_shared" WRITE_LOCK,
           NULL);
    if (!(flags & TRANSACTION_SYNCED)) {
        db_run(db, "SET LOCAL synchronous_commit = off", NULL);
    }
}

static bool commit(struct db *db)
{
    query(db, "COMMIT", NULL);
    connection_of(db)->is_in_transaction = db->failed;
    return !db->failed;
}

static void release(struct db *used)
{
    struct postgres_connection *connection = connection_of(used);
    struct error ignored;
    struct db db = {.connection = used->connection, .error = &ignored};
    if (!connection->is_broken && connection->unanswered > 0) {
        PQclear(await_replies(&db));
    }
    const bool forgets = connection->had_error;
    if (!connection->is_broken && (connection->is_in_transaction || forgets)) {
        send_once(&db, "ROLLBACK");
        if (forgets) {
            send_once(&db, "DEALLOCATE ALL");
            send_once(&db, "SELECT pg_advisory_unlock_all()");
        }
        PQclear(await_replies(&db));
    }
    connection->is_in_transaction = connection->had_error = false;
    for (size_t i = 0; i < STATEMENT_LIMIT; i++) {
        struct db_rows *statement = &connection->statements[i];
        if (forgets) {
            forget(statement);
        } else if (statement->result) {
            PQclear(statement->result);
            statement->result = NULL;
        }
    }
}

static void close_connection(struct db_connection *base)
{
    struct postgres_connection *connection = (struct postgres_connection *)base;
    for (size_t i = 0; i < STATEMENT_LIMIT; i++) {
        forget(&connection->statements[i]);
    }
    PQfinish(connection->handle);
    free(connection);
}

/* An idle connection that the database has closed is found here, and not by a request. */
static bool is_usable(struct db_connection *base)
{
    const struct postgres_connection *connection = (struct postgres_connection *)base;
    struct pollfd socket = {PQsocket(connection->handle), POLLIN, 0};
    return !connection->is_broken && poll(&socket, 1, 0) == 0;
}

/* libpq's messages quote a URI that it cannot parse, or the part that it took for a host. */
static bool check_uri(const char *uri, struct error *error)
{
    const char *rest = strstr(uri, "://");
    const char *at = strrchr(uri, '@');
    PQconninfoOption *options = PQconninfoParse(uri, NULL);
    const bool is_valid = options && rest && (!at || at == rest + 3 + strcspn(rest + 3, "/?@"));
    PQconninfoFree(options);
    return is_valid || FAIL(error, "expected a URI such as postgresql://USER@HOST/NAME; write any "
                                   "@, / or ? in a password as %%40, %%2F or %%3F");
}

static void ignore_notice(void *data, const char *message)
{
    (void)data;
    (void)message;
}

/* A frozen server must give up its locks before the leases of those who wait for them lapse. Every
 * query has an index, which the planner would pass over while a table is still small. */
static void configure(struct db *db, int64_t lease)
{
    char sql[384];
    snprintf(sql, sizeof sql,
             "SET idle_in_transaction_session_timeout = %lld; SET enable_seqscan = off;"
             "SET enable_bitmapscan = off; SET jit = off; SET max_parallel_workers_per_gather = 0",
             (long long)(lease / 2000));
    db_script(db, sql);
}

static struct db_connection *open_connection(const char *uri, bool is_writer, int64_t lease,
                                             struct error *error)
{
    (void)is_writer;
    if (!check_uri(uri, error)) {
        return NULL;
    }
    struct postgres_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    /* The URI overrides what comes before it. */
    const char *const keys[] = {"connect_timeout",
                                "keepalives_idle",
                                "target_session_attrs",
                                "application_name",
                                "dbname",
                                "client_encoding",
                                NULL};
    const char *const values[] = {"3", "30", "read-write", "assay", uri, "UTF8", NULL};
    connection->base.driver = &postgres_driver;
    connection->timeout = (int)MAX(lease / 1000, SHORTEST_TIMEOUT_MILLISECONDS);
    connection->handle = PQconnectdbParams(keys, values, true);
    struct db db = {.connection = &connection->base, .error = error};
    if (check(&db, PQstatus(connection->handle) == CONNECTION_OK) &&
        check(&db, PQsetnonblocking(connection->handle, true) == 0)) {
        PQsetNoticeProcessor(connection->handle, ignore_notice, NULL);
        configure(&db, lease);
    }
    if (db.failed) {
        close_connection(db.connection);
        return NULL;
    }
    return db.connection;
}

#define TABLE_NAMED "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"

static size_t read_version(struct db *db)
{
    if (PQserverVersion(connection_of(db)->handle) < 130000) {
        db_fail(db, ERROR_INPUT, "Assay needs PostgreSQL 13 or later");
    }
    /* SQL_ASCII converts nothing, so it keeps UTF-8 as it is. */
    if (!db_number(db, "SELECT current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')",
                   NULL)) {
        db_fail(db, ERROR_INPUT,
                "this database's encoding cannot hold every name; create one with "
                "createdb --encoding=UTF8 --template=template0");
    }
    if (db_number(db, TABLE_NAMED, WITH(db_string("assay_schema")))) {
        return (size_t)db_number(db, "SELECT version FROM assay_schema", NULL);
    }
    /* One statement, since another server may be creating both tables at this moment. */
    if (db_number(db, TABLE_NAMED " AND NOT EXISTS (" TABLE_NAMED ")",
                  WITH(db_string("jobs"), db_string("assay_schema")))) {
        db_fail(db, ERROR_INPUT, "this database is not Assay's; create an empty one for it");
    }
    return 0;
}

static void write_version(struct db *db, size_t version)
{
    db_run(db, "UPDATE assay_schema SET version = ?", WITH(db_integer((int64_t)version)));
}

static bool take_notifications(struct db *db, void (*receive)(void *data, const char *payload),
                               void *data)
{
    PGconn *handle = connection_of(db)->handle;
    bool has_any = false;
    for (PGnotify *notice; (notice = PQnotifies(handle)); PQfreemem(notice)) {
        if (notice->be_pid != PQbackendPID(handle)) {
            receive(data, notice->extra);
            has_any = true;
        }
    }
    return has_any;
}

void postgres_listen(struct db *db, int wake_descriptor, int64_t timeout,
                     void (*receive)(void *data, const char *payload), void *data)
{
    if (db->failed || take_notifications(db, receive, data)) {
        return;
    }
    PGconn *handle = connection_of(db)->handle;
    struct pollfd descriptors[] = {{PQsocket(handle), POLLIN, 0}, {wake_descriptor, POLLIN, 0}};
    poll(descriptors, COUNT_OF(descriptors), (int)(timeout / 1000));
    if (descriptors[0].revents && check(db, PQconsumeInput(handle))) {
        take_notifications(db, receive, data);
    }
}

const struct db_driver postgres_driver = {
    .dialect = "postgres",
    .first_schema = 2,
    .reader_limit = 6,
    .open = open_connection,
    .close = close_connection,
    .is_usable = is_usable,
    .query = query,
    .next = next,
    .text = column_text,
    .integer = column_integer,
    .run = run,
    .change = change,
    .script = script,
    .snapshot = snapshot,
    .begin = begin,
    .commit = commit,
    .release = release,
    .read_version = read_version,
    .write_version = write_version,
};
