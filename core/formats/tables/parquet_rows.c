/* Queries name columns by number, so no text of the user's is ever in them. */
#include "core/formats/tables/parquet_rows.h"

#include <math.h>
#include <sys/param.h>

#include "core/base/buffer.h"
#include "core/base/digits.h"

enum {
    LEAST_TASK_ROWS = 100000,
    CELL_ROOM = 32 /* for an integer's text, and the eight bytes that may be read from a cell */
};

enum parquet_type parquet_type_named(struct text name)
{
    static const char *const integers[] = {"BIGINT",   "INTEGER",   "SMALLINT", "TINYINT",
                                           "UINTEGER", "USMALLINT", "UTINYINT"};
    if (text_ends_with_any_case(name, "]") || text_starts_with(name, "STRUCT") ||
        text_starts_with(name, "MAP")) {
        return PARQUET_NESTED;
    }
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        if (text_is(name, integers[i])) {
            return PARQUET_INTEGER;
        }
    }
    if (text_is(name, "DOUBLE") || text_is(name, "FLOAT")) {
        return PARQUET_FLOAT;
    }
    if (text_is(name, "VARCHAR")) {
        return PARQUET_STRING;
    }
    if (text_is(name, "TIMESTAMPTZ_NS")) {
        return PARQUET_FINE_TIME;
    }
    return text_starts_with(name, "TIMESTAMP") || text_is(name, "DATE") ? PARQUET_TIME
                                                                        : PARQUET_OTHER;
}

/* How a wanted column is asked for. */
enum transfer {
    AS_TEXT,
    AS_JSON,
    AS_INTEGER, /* to be written out here, which is several times faster than DuckDB's cast */
    AS_NUMBER,
    AS_TIME,
    AS_FINE_TIME
};

struct reading {
    const struct context *context;
    const struct duckdb *database;
    const enum parquet_type *types;
    struct rows *rows;
    struct buffer query;
    size_t row_count;
    size_t task_count;
};

static enum parquet_type type_of(const struct reading *reading, size_t column)
{
    return reading->types[reading->rows->sink->columns[column].index];
}

static enum transfer transfer_of(const struct reading *reading, size_t column)
{
    struct wanted_column wanted = reading->rows->sink->columns[column];
    switch (type_of(reading, column)) {
    case PARQUET_NESTED:
        return AS_JSON;
    case PARQUET_INTEGER:
        return wanted.form == CELL_NUMBER ? AS_NUMBER : AS_INTEGER;
    case PARQUET_FLOAT:
        return wanted.form == CELL_NUMBER ? AS_NUMBER : AS_TEXT;
    case PARQUET_TIME:
        return wanted.form == CELL_TIME ? AS_TIME : AS_TEXT;
    case PARQUET_FINE_TIME:
        return wanted.form == CELL_TIME ? AS_FINE_TIME : AS_TEXT;
    default:
        return AS_TEXT;
    }
}

static struct text write_integer(int64_t value, char room[CELL_ROOM])
{
    char *end = room + CELL_ROOM - sizeof(uint64_t);
    char *begin = digits_write_before(value < 0 ? -(uint64_t)value : (uint64_t)value, end);
    begin[-1] = '-';
    return text_between(begin - (value < 0), end);
}

/* What is left of a text may be too near its end for eight bytes to be read. */
static struct text trim(struct text text, char room[CELL_ROOM])
{
    if (!text.size ||
        ((unsigned char)text.data[0] > ' ' && (unsigned char)text.data[text.size - 1] > ' ')) {
        return text;
    }
    text = text_trim(text);
    return text.size < CELL_ROOM ? (struct text){memcpy(room, text.data, text.size), text.size}
                                 : text;
}

/* One thread's rows. */
struct range {
    const struct reading *reading;
    size_t thread;
    size_t end;
    struct text_batch batch;
    char *rooms; /* CELL_ROOM bytes for each of the batch's cells */
};

static struct cells cells_of(const struct range *range, size_t column, struct duckdb_values values,
                             size_t first, size_t count)
{
    struct text *texts = range->batch.texts + column * range->batch.capacity;
    void *room = range->rooms + column * range->batch.capacity * CELL_ROOM;
    double *numbers = room;
    int64_t *times = room;
    char(*rooms)[CELL_ROOM] = room;
    const int64_t *integers = values.data;
    switch (transfer_of(range->reading, column)) {
    case AS_NUMBER:
        if (!values.validity) {
            return (struct cells){.numbers = (const double *)values.data + first};
        }
        for (size_t i = 0; i < count; i++) {
            numbers[i] =
                duckdb_is_null(values, first + i) ? NAN : ((const double *)values.data)[first + i];
        }
        return (struct cells){.numbers = numbers};
    case AS_TIME:
    case AS_FINE_TIME:
        for (size_t i = 0; i < count; i++) {
            times[i] = duckdb_is_null(values, first + i) ? INT64_MIN : integers[first + i];
        }
        return (struct cells){.times = times};
    case AS_INTEGER:
        for (size_t i = 0; i < count; i++) {
            texts[i] = duckdb_is_null(values, first + i)
                           ? (struct text){rooms[i], 0}
                           : write_integer(integers[first + i], rooms[i]);
        }
        return (struct cells){.texts = texts};
    default:
        for (size_t i = 0; i < count; i++) {
            texts[i] = trim(duckdb_text(values, first + i), rooms[i]);
        }
        return (struct cells){.texts = texts,
                              .has_strings = type_of(range->reading, column) == PARQUET_STRING};
    }
}

static bool refuse_count(struct error *error)
{
    return FAIL(error, "the Parquet file does not have as many rows as it says");
}

static bool take_rows(void *data, const struct duckdb_values *columns, size_t row_count,
                      struct error *error)
{
    struct range *range = data;
    const struct rows *rows = range->reading->rows;
    struct text_batch *batch = &range->batch;
    if (row_count > range->end - batch->batch.first_slot) {
        return refuse_count(error);
    }
    for (size_t first = 0; first < row_count; first += batch->capacity) {
        size_t count = MIN(row_count - first, batch->capacity);
        for (size_t column = 0; column < rows->sink->column_count; column++) {
            batch->columns[column] = cells_of(range, column, columns[column], first, count);
        }
        batch->batch.count = count;
        if (!rows_hand_over(rows, batch, range->thread, error)) {
            return false;
        }
    }
    return true;
}

static bool read_range(void *data, size_t task, size_t thread, struct error *error)
{
    const struct reading *reading = data;
    struct arena *arena = reading->context->arena;
    size_t first = reading->row_count * task / reading->task_count;
    struct range range = {reading, thread,
                          .end = reading->row_count * (task + 1) / reading->task_count};
    const char *query =
        reading->task_count == 1
            ? reading->query.data
            : arena_printf(arena, "%s WHERE file_row_number >= %zu AND file_row_number < %zu",
                           reading->query.data, first, range.end);
    if (!query || !rows_start_batch(reading->rows, arena, &range.batch) ||
        !(range.rooms = arena_alloc(arena, range.batch.capacity * reading->rows->sink->column_count,
                                    CELL_ROOM))) {
        return FAIL_MEMORY(error);
    }
    range.batch.batch.first_slot = first;
    return duckdb_select(reading->context, reading->database, query, take_rows, &range, error) &&
           (range.batch.batch.first_slot == range.end || refuse_count(error));
}

static bool write_query(struct reading *reading, const char *path, struct error *error)
{
    static const char *const casts[][2] = {
        [AS_TEXT] = {"", "::VARCHAR"},   [AS_JSON] = {"to_json(", ")::VARCHAR"},
        [AS_INTEGER] = {"", "::BIGINT"}, [AS_NUMBER] = {"", "::DOUBLE"},
        [AS_TIME] = {"epoch_us(", ")"},  [AS_FINE_TIME] = {"epoch_us(", "::TIMESTAMPTZ)"}};
    const struct row_sink *sink = reading->rows->sink;
    struct buffer *query = &reading->query;
    buffer_puts(query, "SELECT ");
    for (size_t column = 0; column < sink->column_count; column++) {
        struct wanted_column wanted = sink->columns[column];
        enum transfer transfer = transfer_of(reading, column);
        if (transfer == AS_JSON && wanted.form != CELL_NESTED) {
            return FAIL(error,
                        "the column \"%.*s\" holds lists or structs, but a row has one value there",
                        TEXT_ARGS(reading->rows->names[wanted.index]));
        }
        buffer_printf(query, "%s#%zu%s, ", casts[transfer][0], wanted.index + 1,
                      casts[transfer][1]);
    }
    /* The constant keeps the query whole when no column is wanted. */
    buffer_printf(query, "true FROM read_parquet('%s', hive_partitioning = false)", path);
    return !query->failed || FAIL_MEMORY(error);
}

static bool take_count(void *data, const struct duckdb_values *columns, size_t row_count,
                       struct error *error)
{
    (void)error;
    struct reading *reading = data;
    reading->row_count = row_count ? *(const uint64_t *)columns[0].data : 0;
    return true;
}

bool parquet_read_rows(const struct context *context, const struct duckdb *database,
                       const char *path, const enum parquet_type *types, struct rows *rows,
                       struct error *error)
{
    struct reading reading = {context, database, types, rows, .query = {.arena = context->arena}};
    const char *counting =
        arena_printf(context->arena, "SELECT count(*) FROM read_parquet('%s')", path);
    if (!counting) {
        return FAIL_MEMORY(error);
    }
    if (!write_query(&reading, path, error) ||
        !duckdb_select(context, database, counting, take_count, &reading, error) ||
        !rows_reserve(rows, reading.row_count, &(size_t){0}, error)) {
        return false;
    }
    size_t most_tasks = reading.row_count / LEAST_TASK_ROWS + 1;
    /* A column of this name would hide the numbers by which DuckDB finds a range. */
    for (size_t i = 0; i < rows->name_count; i++) {
        most_tasks = text_equal_any_case(rows->names[i], TEXT("file_row_number")) ? 1 : most_tasks;
    }
    reading.task_count = MIN(most_tasks, context_thread_count(context));
    return parallel_for(context, reading.task_count, read_range, &reading, error);
}
