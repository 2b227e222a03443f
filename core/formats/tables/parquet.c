/* Parquet, through DuckDB. It reads a copy of the file in memory, so it sees the very bytes that
 * were hashed, wherever they came from. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/formats/tables/parquet_rows.h"

struct parquet {
    struct rows *rows;
    struct arena *arena;
    struct text *names;
    enum parquet_type *types;
    size_t name_capacity, type_capacity;

    /* The copy and the database, which are let go once the rows are read. */
    struct context session;
    int descriptor;
    char path[32];
    struct duckdb *database;
};

static void close_copy(void *object)
{
    close(((const struct parquet *)object)->descriptor);
}

static bool copy_stream(void *data, struct stream *stream, struct error *error)
{
    const struct parquet *parquet = data;
    struct arena *arena = parquet->session.arena;
    char *block = ARENA_NEW(arena, char, CHUNK_BYTES);
    /* Never touched: it stands for the copy in the job's memory budget. */
    void *allowance = arena_reserve(arena, (size_t)1 << 38);
    if (!block || !allowance) {
        return FAIL_MEMORY(error);
    }
    for (size_t total = 0, size = CHUNK_BYTES; size == CHUNK_BYTES;) {
        if (!stream_read(stream, block, CHUNK_BYTES, &size, error)) {
            return false;
        }
        total += size;
        if (!arena_commit(arena, allowance, total) ||
            write(parquet->descriptor, block, size) != (ssize_t)size) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool start_session(const struct context *context, struct parquet *parquet,
                          struct error *error)
{
    struct context lasting = *context;
    lasting.arena = parquet->arena;
    if (!context_with_scratch(&lasting, &parquet->session, error)) {
        return false;
    }
    parquet->descriptor = memfd_create("parquet", MFD_CLOEXEC);
    if (parquet->descriptor < 0) {
        return FAIL_AS(error, ERROR_SYSTEM, "cannot hold a Parquet file: %s", strerror(errno));
    }
    if (!arena_defer(parquet->session.arena, close_copy, parquet)) {
        return FAIL_MEMORY(error);
    }
    snprintf(parquet->path, sizeof parquet->path, "/proc/self/fd/%d", parquet->descriptor);
    struct source *source = parquet->rows->source;
    return (duckdb_start(&parquet->session, parquet->path, &parquet->database, error) ||
            FAIL_WITHIN(error, "%s", source_name(source))) &&
           source_read(context, source, copy_stream, parquet, error);
}

static bool take_schema(void *data, const struct duckdb_values *columns, size_t row_count,
                        struct error *error)
{
    struct parquet *parquet = data;
    struct rows *rows = parquet->rows;
    size_t count = rows->name_count + row_count;
    if (!ARRAY_RESERVE(parquet->arena, parquet->names, parquet->name_capacity, count) ||
        !ARRAY_RESERVE(parquet->arena, parquet->types, parquet->type_capacity, count)) {
        return FAIL_MEMORY(error);
    }
    rows->names = parquet->names;
    for (size_t row = 0; row < row_count; row++, rows->name_count++) {
        parquet->types[rows->name_count] = parquet_type_named(duckdb_text(columns[1], row));
        parquet->names[rows->name_count] = text_copy(parquet->arena, duckdb_text(columns[0], row));
        if (!parquet->names[rows->name_count].data) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

/* DuckDB numbers a name that repeats another in any letter case; the file's own is put back. */
static bool read_schema(const struct context *context, struct parquet *parquet, struct error *error)
{
    const char *query = arena_printf(
        parquet->session.arena,
        "SELECT if(list_contains((SELECT list(name) FROM parquet_schema('%s')), column_name),"
        "          column_name, regexp_replace(column_name, '_[0-9]+$', '')), column_type "
        "FROM (DESCRIBE FROM read_parquet('%s', hive_partitioning = false))",
        parquet->path, parquet->path);
    parquet->rows->point_hint = HINT_OWN_NUMBERS;
    parquet->rows->name_count = 0;
    return query ? duckdb_select(context, parquet->database, query, take_schema, parquet, error)
                 : FAIL_MEMORY(error);
}

static bool read_parquet(const struct context *context, struct source *source, void *reading,
                         struct error *error)
{
    struct rows *rows = reading;
    if (!rows->sink) {
        struct parquet *fresh = rows->layout = ARENA_NEW(context->arena, struct parquet, 1);
        if (!fresh) {
            return FAIL_MEMORY(error);
        }
        *fresh = (struct parquet){.rows = rows, .arena = context->arena};
    }
    struct parquet *parquet = rows->layout;
    parquet->rows = rows;
    if (!parquet->session.arena && !start_session(context, parquet, error)) {
        return false;
    }
    bool read = rows->sink ? parquet_read_rows(context, parquet->database, parquet->path,
                                               parquet->types, rows, error)
                           : read_schema(context, parquet, error);
    if (rows->sink) {
        arena_destroy(parquet->session.arena);
        parquet->session.arena = NULL;
    }
    return read || FAIL_WITHIN(error, "%s", source_name(source));
}

static bool recognise_parquet(const struct source_probe *probe, bool stated)
{
    (void)stated;
    /* A CSV's first column could be called PAR1, but it has no zero bytes. */
    return text_starts_with(probe->head, "PAR1") && memchr(probe->head.data, 0, probe->head.size);
}

/* Apache Parquet. It needs DuckDB's library. */
const struct format parquet_format = {
    .name = "parquet",
    .kind = DATA_TABLE,
    .recognises = recognise_parquet,
    .read = read_parquet,
};
