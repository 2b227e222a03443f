#include "server/store/driver.h"

#include <stdarg.h>
#include <stdio.h>

static const struct db_driver *driver_of(const struct db *db)
{
    return db->connection->driver;
}

void db_fail(struct db *db, enum error_kind kind, const char *format, ...)
{
    if (db->failed) {
        return;
    }
    char message[sizeof db->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(db->error, kind, "%s", message);
    db->failed = true;
}

void db_fail_memory(struct db *db)
{
    if (!db->failed) {
        db->failed = !FAIL_MEMORY(db->error);
    }
}

void db_close(struct db_connection *connection)
{
    if (connection) {
        connection->driver->close(connection);
    }
}

bool db_is_postgres(const struct db *db)
{
    return db->connection && driver_of(db) != &sqlite_driver;
}

struct db_rows *db_query(struct db *db, const char *sql, const struct db_value *values)
{
    return db->failed ? NULL : driver_of(db)->query(db, sql, values);
}

bool db_next(struct db *db, struct db_rows *rows)
{
    return !db->failed && driver_of(db)->next(db, rows);
}

struct db_rows *db_row(struct db *db, const char *sql, const struct db_value *values)
{
    struct db_rows *rows = db_query(db, sql, values);
    return db_next(db, rows) ? rows : NULL;
}

int64_t db_number(struct db *db, const char *sql, const struct db_value *values)
{
    struct db_rows *row = db_row(db, sql, values);
    return row ? db_column_integer(db, row, 0) : 0;
}

void db_run(struct db *db, const char *sql, const struct db_value *values)
{
    if (!db->failed) {
        driver_of(db)->run(db, sql, values);
    }
}

int db_change(struct db *db, const char *sql, const struct db_value *values)
{
    return db->failed ? 0 : driver_of(db)->change(db, sql, values);
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failed) {
        driver_of(db)->script(db, sql);
    }
}

void db_snapshot(struct db *db)
{
    if (!db->failed) {
        driver_of(db)->snapshot(db);
    }
}

struct text db_column_borrowed(struct db *db, struct db_rows *row, int column)
{
    return db->failed ? (struct text){0} : driver_of(db)->text(db, row, column);
}

struct text db_copy(struct db *db, struct text text)
{
    const struct text copy = text.data ? text_copy(db->arena, text) : text;
    if (text.data && !copy.data) {
        db_fail_memory(db);
    }
    return copy;
}

struct db_value db_header_value(struct db *db, const char *value)
{
    if (!value || text_utf8_prefix(text_of(value)) == strlen(value)) {
        return db_string(value);
    }
    struct buffer encoded = {.arena = db->arena};
    buffer_puts(&encoded, "\n");
    buffer_base64(&encoded, text_of(value));
    if (encoded.failed) {
        db_fail_memory(db);
    }
    return db_text(buffer_text(&encoded));
}

struct text db_column(struct db *db, struct db_rows *row, int column)
{
    return db_copy(db, db_column_borrowed(db, row, column));
}

int64_t db_column_integer(struct db *db, struct db_rows *row, int column)
{
    return db->failed ? 0 : driver_of(db)->integer(row, column);
}

void *db_alloc(struct db *db, size_t count, size_t size)
{
    void *block = db->failed ? NULL : arena_alloc(db->arena, count, size);
    if (!block) {
        db_fail_memory(db);
    }
    return block;
}

void db_append(struct db_builder *builder, const char *sql, const struct db_value *values)
{
    buffer_puts(&builder->text, sql);
    for (; values && values->type != DB_END; values++) {
        if (!ARRAY_RESERVE(builder->text.arena, builder->values, builder->capacity,
                           builder->count + 2)) {
            builder->text.failed = true;
            return;
        }
        builder->values[builder->count++] = *values;
    }
}

/* A prefix becomes a range, which an index serves. The range ends at the last code point. */
void db_append_scope(struct db_builder *builder, const char *column,
                     const struct model_scope *scope)
{
    buffer_puts(&builder->text, scope && scope->count > 0 ? "(" : scope ? "(1 = 0" : "(1 = 1");
    for (size_t i = 0; scope && i < scope->count; i++) {
        struct text name = text_of(scope->patterns[i]);
        buffer_printf(&builder->text, "%s%s", i == 0 ? "" : " OR ", column);
        if (!text_ends_with_any_case(name, "*")) {
            db_append(builder, " = ?", WITH(db_text(name)));
            continue;
        }
        name.size--;
        const char *end =
            arena_printf(builder->text.arena, "%.*s\xF4\x8F\xBF\xBF", (int)name.size, name.data);
        builder->text.failed = builder->text.failed || !end;
        db_append(builder, " BETWEEN ? AND ?", WITH(db_text(name), db_string(end)));
    }
    buffer_puts(&builder->text, ")");
}

struct db_rows *db_query_built(struct db *db, const struct db_builder *builder)
{
    if (builder->text.failed) {
        db_fail_memory(db);
    }
    return db_query(db, builder->text.data, builder->values);
}
