/* Parquet, through DuckDB. It reads a copy of the file in memory, so it sees the very bytes that
 * were hashed, wherever they came from. Queries name columns by number: no text of the user's is
 * ever in them. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "core/formats/tables/duckdb.h"
#include "core/formats/tables/rows.h"

enum value_type {
    VALUE_OTHER,
    VALUE_NUMBER,
    VALUE_TIME,
    VALUE_NESTED
};

struct parquet {
    struct rows *rows;
    struct arena *arena;
    struct text *names;
    enum value_type *types;
    size_t name_capacity, type_capacity;

    /* The copy and the database, which are let go once the rows are read. */
    struct work session;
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

static bool start_session(const struct work *work, struct parquet *parquet, struct error *error)
{
    struct work lasting = *work;
    lasting.arena = parquet->arena;
    if (!work_scratch(&lasting, &parquet->session, error)) {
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
           source_read(work, source, copy_stream, parquet, error);
}

static enum value_type type_named(struct text name)
{
    static const char *const numbers[] = {"DOUBLE",    "FLOAT",   "BIGINT",  "INTEGER",
                                          "SMALLINT",  "TINYINT", "UBIGINT", "UINTEGER",
                                          "USMALLINT", "UTINYINT"};
    if (text_ends_with_any_case(name, "]") || text_starts_with(name, "STRUCT") ||
        text_starts_with(name, "MAP")) {
        return VALUE_NESTED;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (text_is(name, numbers[i])) {
            return VALUE_NUMBER;
        }
    }
    return text_starts_with(name, "TIMESTAMP") || text_is(name, "DATE") ? VALUE_TIME : VALUE_OTHER;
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
        parquet->types[rows->name_count] = type_named(duckdb_text(columns[1], row));
        parquet->names[rows->name_count] = text_copy(parquet->arena, duckdb_text(columns[0], row));
        if (!parquet->names[rows->name_count].data) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

/* DuckDB numbers a name that repeats another in any letter case; the file's own is put back. */
static bool read_schema(const struct work *work, struct parquet *parquet, struct error *error)
{
    const char *query = arena_printf(
        parquet->session.arena,
        "SELECT if(list_contains((SELECT list(name) FROM parquet_schema('%s')), column_name),"
        "          column_name, regexp_replace(column_name, '_[0-9]+$', '')), column_type "
        "FROM (DESCRIBE FROM read_parquet('%s', hive_partitioning = false))",
        parquet->path, parquet->path);
    parquet->rows->point_hint = HINT_OWN_NUMBERS;
    parquet->rows->name_count = 0;
    return query ? duckdb_select(work, parquet->database, query, take_schema, parquet, error)
                 : FAIL_MEMORY(error);
}

/* How a wanted column arrives. */
static enum cell_form form_of(const struct parquet *parquet, struct wanted_column wanted)
{
    enum value_type type = parquet->types[wanted.index];
    return type == VALUE_NESTED                                 ? CELL_NESTED
           : type == VALUE_NUMBER && wanted.form == CELL_NUMBER ? CELL_NUMBER
           : type == VALUE_TIME && wanted.form == CELL_TIME     ? CELL_TIME
                                                                : CELL_TEXT;
}

struct body {
    const struct parquet *parquet;
    struct text_batch batch;
    double *numbers; /* like the batch's texts, `capacity` for each column */
    int64_t *times;
};

/* What is left of a text may be too near its end for eight bytes to be read: `room` has them. */
static struct text trim(struct text text, double *room)
{
    text = text_trim(text);
    return text.size < sizeof *room ? (struct text){memcpy(room, text.data, text.size), text.size}
                                    : text;
}

static struct cells cells_of(const struct body *body, size_t column, struct duckdb_values values,
                             size_t first, size_t count)
{
    size_t at = column * body->batch.capacity;
    switch (form_of(body->parquet, body->parquet->rows->sink->columns[column])) {
    case CELL_NUMBER:
        for (size_t row = first; row < first + count; row++) {
            body->numbers[at++] =
                duckdb_is_null(values, row) ? NAN : ((const double *)values.data)[row];
        }
        return (struct cells){.numbers = body->numbers + at - count};
    case CELL_TIME:
        for (size_t row = first; row < first + count; row++) {
            body->times[at++] =
                duckdb_is_null(values, row) ? INT64_MIN : ((const int64_t *)values.data)[row];
        }
        return (struct cells){.times = body->times + at - count};
    default:
        for (size_t row = first; row < first + count; row++) {
            struct text text = duckdb_text(values, row);
            bool bare = !text.size || ((unsigned char)text.data[0] > ' ' &&
                                       (unsigned char)text.data[text.size - 1] > ' ');
            body->batch.texts[at] = bare ? text : trim(text, &body->numbers[at]);
            at++;
        }
        return (struct cells){.texts = body->batch.texts + at - count};
    }
}

static bool take_rows(void *data, const struct duckdb_values *columns, size_t row_count,
                      struct error *error)
{
    struct body *body = data;
    struct rows *rows = body->parquet->rows;
    struct text_batch *batch = &body->batch;
    if (!rows_reserve(rows, row_count, &batch->batch.first_slot, error)) {
        return false;
    }
    for (size_t first = 0; first < row_count; first += batch->capacity) {
        size_t count = row_count - first < batch->capacity ? row_count - first : batch->capacity;
        for (size_t column = 0; column < rows->sink->column_count; column++) {
            batch->columns[column] = cells_of(body, column, columns[column], first, count);
        }
        batch->batch.count = count;
        if (!rows_hand_over(rows, batch, 0, error)) {
            return false;
        }
    }
    return true;
}

static bool write_query(const struct parquet *parquet, struct buffer *query, struct error *error)
{
    static const char *const casts[][2] = {[CELL_TEXT] = {"", "::VARCHAR"},
                                           [CELL_NESTED] = {"to_json(", ")::VARCHAR"},
                                           [CELL_NUMBER] = {"", "::DOUBLE"},
                                           [CELL_TIME] = {"epoch_us(", ")"}};
    const struct row_sink *sink = parquet->rows->sink;
    buffer_puts(query, "SELECT ");
    for (size_t column = 0; column < sink->column_count; column++) {
        struct wanted_column wanted = sink->columns[column];
        enum cell_form form = form_of(parquet, wanted);
        if (form == CELL_NESTED && wanted.form != CELL_NESTED) {
            return FAIL(error,
                        "the column \"%.*s\" holds lists or structs, but a row has one value there",
                        TEXT_ARGS(parquet->names[wanted.index]));
        }
        buffer_printf(query, "%s#%zu%s, ", casts[form][0], wanted.index + 1, casts[form][1]);
    }
    /* The constant lets rows be counted when no column is wanted. */
    buffer_printf(query, "true FROM read_parquet('%s', hive_partitioning = false)", parquet->path);
    return !query->failed || FAIL_MEMORY(error);
}

static bool read_body(const struct work *work, const struct parquet *parquet, struct error *error)
{
    struct body body = {.parquet = parquet};
    if (!rows_start_batch(parquet->rows, work->arena, &body.batch)) {
        return FAIL_MEMORY(error);
    }
    size_t cells = body.batch.capacity * parquet->rows->sink->column_count;
    body.numbers = ARENA_NEW(work->arena, double, cells);
    body.times = ARENA_NEW(work->arena, int64_t, cells);
    if (!body.numbers || !body.times) {
        return FAIL_MEMORY(error);
    }
    struct buffer query = {.arena = work->arena};
    return write_query(parquet, &query, error) &&
           duckdb_select(work, parquet->database, query.data, take_rows, &body, error);
}

static bool read_parquet(const struct work *work, struct source *source, void *reading,
                         struct error *error)
{
    struct rows *rows = reading;
    if (!rows->sink) {
        struct parquet *fresh = rows->layout = ARENA_NEW(work->arena, struct parquet, 1);
        if (!fresh) {
            return FAIL_MEMORY(error);
        }
        *fresh = (struct parquet){.rows = rows, .arena = work->arena};
    }
    struct parquet *parquet = rows->layout;
    parquet->rows = rows;
    if (!parquet->session.arena && !start_session(work, parquet, error)) {
        return false;
    }
    bool read = rows->sink ? read_body(work, parquet, error) : read_schema(work, parquet, error);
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

const struct format parquet_format = {
    .name = "parquet",
    .kind = DATA_TABLE,
    .summary = "Apache Parquet. It needs DuckDB's library.",
    .recognises = recognise_parquet,
    .read = read_parquet,
};
