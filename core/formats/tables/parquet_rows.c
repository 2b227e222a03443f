/* Takes the wanted columns out of a Parquet file. Each thread queries a range of row groups, while
 * one hashes the file. Queries name columns by number, so no text of the user's is ever in them. */
#include <math.h>
#include <sys/param.h>

#include "core/base/buffer.h"
#include "core/base/digits.h"
#include "core/formats/tables/parquet.h"

enum {
    LEAST_RANGE_ROWS = 1 << 18,
    RANGE_LIMIT = 64, /* every query reads the footer again */
    COLUMN_READER_BYTES = 24 << 10,
    CELL_BUFFER_BYTES = 24
};

/* The column that DuckDB adds to tell a row's group. */
#define GROUP_NUMBER "file_row_group_number"

/* The type in which a wanted column is asked for. */
enum transfer {
    AS_TEXT,
    AS_JSON,
    AS_INTEGER,
    AS_NUMBER,
    AS_TIME
};

struct parquet_thread {
    struct text_batch batch;
    char *cell_buffers; /* CELL_BUFFER_BYTES bytes for each of the batch's cells */
};

/* Where a row group, or a range of them, ends. */
struct group_end {
    size_t row, group;
};

struct parquet_scan {
    const struct context *context;
    const struct table_reader *reader;
    const struct parquet_file *file;
    struct buffer columns;
    struct parquet_thread *threads;
    struct turns turns;

    bool *is_wanted_leaf;
    struct group_end *group_ends; /* of each row group; then of each range */
    size_t group_count, group_capacity;
    size_t group_bytes, largest_group_bytes; /* of the wanted columns, decompressed */
};

static enum parquet_type type_of(const struct parquet_scan *scan, size_t column)
{
    return scan->file->columns[scan->reader->sink->columns[column].index].type;
}

static enum transfer transfer_of(const struct parquet_scan *scan, size_t column)
{
    enum cell_form form = scan->reader->sink->columns[column].form;
    switch (type_of(scan, column)) {
    case PARQUET_NESTED:
        return AS_JSON;
    case PARQUET_INTEGER:
        return form == CELL_NUMBER ? AS_NUMBER : AS_INTEGER;
    case PARQUET_FLOAT32:
    case PARQUET_FLOAT64:
        return form == CELL_NUMBER ? AS_NUMBER : AS_TEXT;
    case PARQUET_LOCAL_TIME:
    case PARQUET_ZONED_TIME:
        return form == CELL_TIME ? AS_TIME : AS_TEXT;
    default:
        return AS_TEXT;
    }
}

static struct cells cells_of(const struct parquet_scan *scan, const struct parquet_thread *thread,
                             size_t column, struct duckdb_values values, size_t first, size_t count)
{
    struct text *texts = thread->batch.texts + column * thread->batch.capacity;
    void *cell_buffer = thread->cell_buffers + column * thread->batch.capacity * CELL_BUFFER_BYTES;
    enum parquet_type type = type_of(scan, column);
    const int64_t *integers = (const int64_t *)values.data + first;
    const double *numbers = (const double *)values.data + first;
    bool has_nulls = duckdb_has_nulls(values, first, count);
    switch (transfer_of(scan, column)) {
    case AS_NUMBER:
        for (size_t i = 0; has_nulls && i < count; i++) {
            ((double *)cell_buffer)[i] = duckdb_is_null(values, first + i) ? NAN : numbers[i];
        }
        return (struct cells){.numbers = has_nulls ? cell_buffer : numbers,
                              .is_float32 = type == PARQUET_FLOAT32};
    case AS_TIME:
        for (size_t i = 0; has_nulls && i < count; i++) {
            ((int64_t *)cell_buffer)[i] =
                duckdb_is_null(values, first + i) ? INT64_MIN : integers[i];
        }
        return (struct cells){.times = has_nulls ? cell_buffer : integers,
                              .has_zone = type == PARQUET_ZONED_TIME};
    case AS_INTEGER:
        if (!has_nulls && scan->reader->sink->columns[column].form == CELL_INTEGER) {
            return (struct cells){.integers = integers};
        }
        for (size_t i = 0; i < count; i++) {
            char *end = (char *)cell_buffer + (i + 1) * CELL_BUFFER_BYTES;
            texts[i] = duckdb_is_null(values, first + i)
                           ? TEXT("")
                           : text_between(digits_write_signed_before(integers[i], end), end);
        }
        return (struct cells){.texts = texts};
    default:
        for (size_t i = 0; i < count; i++) {
            struct text text = duckdb_text(values, first + i);
            bool is_bare = !text.size || ((unsigned char)text.data[0] > ' ' &&
                                          (unsigned char)text.data[text.size - 1] > ' ');
            texts[i] = is_bare ? text : text_trim(text);
        }
        return (struct cells){.texts = texts, .has_strings = type == PARQUET_STRING};
    }
}

struct row_range {
    struct parquet_scan *scan;
    size_t index;
    size_t thread;
    size_t rows_left;
};

#define FAIL_ROW_COUNT(error) FAIL(error, "the Parquet file does not have as many rows as it says")

static bool take_rows(void *data, const struct duckdb_values *columns, size_t row_count,
                      struct error *error)
{
    struct row_range *range = data;
    struct parquet_scan *scan = range->scan;
    const struct row_sink *sink = scan->reader->sink;
    struct parquet_thread *thread = &scan->threads[range->thread];
    struct text_batch *batch = &thread->batch;
    if (row_count > range->rows_left) {
        return FAIL_ROW_COUNT(error);
    }
    range->rows_left -= row_count;
    for (size_t first = 0; first < row_count; first += batch->capacity) {
        size_t count = MIN(row_count - first, batch->capacity);
        for (size_t column = 0; column < sink->column_count; column++) {
            batch->columns[column] = cells_of(scan, thread, column, columns[column], first, count);
        }
        batch->batch.count = count;
        if (!text_batch_hand_over(batch, sink, range->thread, error)) {
            return false;
        }
    }
    /* The earliest unfinished range need not hold its rows back. */
    return !turns_is_due(&scan->turns, range->index) || scan->turns.failed ||
           sink->append(sink->data, range->thread, error);
}

static bool query_range(struct parquet_scan *scan, size_t index, size_t thread_number,
                        struct error *error)
{
    struct arena *arena = scan->context->arena;
    struct parquet_thread *thread = &scan->threads[thread_number];
    struct group_end first = index ? scan->group_ends[index - 1] : (struct group_end){0};
    struct group_end end = scan->group_ends[index];
    struct row_range range = {scan, index, thread_number, end.row - first.row};
    const char *from =
        arena_printf(arena, "read_parquet('%s', hive_partitioning = false)", scan->file->path);
    if (from && scan->group_count > 1) {
        from = arena_printf(arena, "%s WHERE " GROUP_NUMBER " BETWEEN %zu AND %zu", from,
                            first.group, end.group - 1);
    }
    if (!thread->cell_buffers && text_batch_start(&thread->batch, arena, scan->reader, false)) {
        thread->cell_buffers = arena_alloc(
            arena, thread->batch.capacity * scan->reader->sink->column_count, CELL_BUFFER_BYTES);
    }
    if (!thread->cell_buffers) {
        return FAIL_MEMORY(error);
    }
    return context_may_continue(scan->context, error) &&
           duckdb_select(scan->context, scan->columns.data, from, take_rows, &range, error) &&
           (!range.rows_left || FAIL_ROW_COUNT(error));
}

/* Task 0 hashes the file, and the others each read a range. */
static bool run_task(void *data, size_t task, size_t thread, struct error *error)
{
    struct parquet_scan *scan = data;
    const struct row_sink *sink = scan->reader->sink;
    if (task == 0) {
        return source_hash(scan->context, scan->reader->source, error);
    }
    bool read = query_range(scan, task - 1, thread, error);
    return turns_append(&scan->turns, task - 1, read, sink->append, sink->data, thread, error) ||
           FAIL_WITHIN(error, "%s", source_name(scan->reader->source));
}

static bool write_columns(struct parquet_scan *scan, struct error *error)
{
    static const char *const casts[][2] = {[AS_TEXT] = {"", "::VARCHAR"},
                                           [AS_JSON] = {"to_json(", ")::VARCHAR"},
                                           [AS_INTEGER] = {"", "::BIGINT"},
                                           [AS_NUMBER] = {"", "::DOUBLE"},
                                           [AS_TIME] = {"epoch_us(", ")"}};
    const struct table_reader *reader = scan->reader;
    const struct parquet_file *file = scan->file;
    buffer_puts(&scan->columns, reader->sink->column_count ? "" : "true");
    for (size_t column = 0; column < reader->sink->column_count; column++) {
        struct wanted_column wanted = reader->sink->columns[column];
        enum transfer transfer = transfer_of(scan, column);
        if (transfer == AS_JSON && wanted.form != CELL_NESTED) {
            return FAIL(error, "the column \"%.*s\" holds lists or structs, " NESTED_CELL_ADVICE,
                        TEXT_ARGS(reader->names[wanted.index]));
        }
        if (type_of(scan, column) == PARQUET_DURATION && wanted.form != CELL_NESTED) {
            return FAIL(error,
                        "the column \"%.*s\" holds durations; save it as a number in the unit that "
                        "the metric expects, as with .dt.total_seconds() * 1000 for milliseconds",
                        TEXT_ARGS(reader->names[wanted.index]));
        }
        /* epoch_us() does not take nanoseconds with a zone. */
        bool is_zoned = transfer == AS_TIME && type_of(scan, column) == PARQUET_ZONED_TIME;
        buffer_printf(&scan->columns, "%s%s#%zu%s%s", column ? ", " : "", casts[transfer][0],
                      wanted.index + 1, is_zoned ? "::TIMESTAMPTZ" : "", casts[transfer][1]);
        size_t end = wanted.index + 1 < reader->name_count
                         ? file->columns[wanted.index + 1].first_leaf
                         : file->leaf_count;
        for (size_t leaf = file->columns[wanted.index].first_leaf; leaf < end; leaf++) {
            scan->is_wanted_leaf[leaf] = true;
        }
    }

    return !scan->columns.failed || FAIL_MEMORY(error);
}

/* There is a row for each leaf of each row group. */
static bool take_groups(void *data, const struct duckdb_values *values, size_t count,
                        struct error *error)
{
    struct parquet_scan *scan = data;
    const uint64_t *leaves = values[0].data, *rows = values[1].data, *bytes = values[2].data;
    for (size_t i = 0; i < count; i++) {
        if (leaves[i] == 0) {
            size_t first = scan->group_count ? scan->group_ends[scan->group_count - 1].row : 0;
            if (!ARRAY_RESERVE(scan->context->arena, scan->group_ends, scan->group_capacity,
                               scan->group_count + 1)) {
                return FAIL_MEMORY(error);
            }
            scan->group_ends[scan->group_count] =
                (struct group_end){first + MIN(rows[i], UINT32_MAX), scan->group_count + 1};
            scan->group_count++;
            scan->group_bytes = 0;
        }
        if (leaves[i] < scan->file->leaf_count && scan->is_wanted_leaf[leaves[i]]) {
            scan->group_bytes += MIN(bytes[i], UINT32_MAX) + COLUMN_READER_BYTES;
            scan->largest_group_bytes = MAX(scan->largest_group_bytes, scan->group_bytes);
        }
    }
    return true;
}

/* Joins neighbouring row groups into ranges that are each worth a query. */
static void merge_groups(struct parquet_scan *scan)
{
    size_t rows = scan->group_count ? scan->group_ends[scan->group_count - 1].row : 0;
    size_t least = MAX(rows / RANGE_LIMIT, LEAST_RANGE_ROWS);
    /* A column of this name would hide the numbers by which DuckDB finds a range. */
    for (size_t i = 0; i < scan->reader->name_count; i++) {
        least = text_equal_any_case(scan->reader->names[i], TEXT(GROUP_NUMBER)) ? rows : least;
    }
    size_t count = 0;
    for (size_t i = 0, first = 0; i < scan->group_count && first < rows; i++) {
        size_t end = scan->group_ends[i].row;
        if (end - first >= least || end == rows) {
            scan->group_ends[count++] = scan->group_ends[i];
            first = end;
        }
    }
    scan->group_count = count;
}

static bool plan_scan(struct parquet_scan *scan, struct error *error)
{
    const struct context *context = scan->context;
    const char *groups = arena_printf(context->arena, "parquet_metadata('%s')", scan->file->path);
    if (!scan->threads || !scan->is_wanted_leaf) {
        return FAIL_MEMORY(error);
    }
    if (!write_columns(scan, error) ||
        !duckdb_select(
            context,
            "column_id::BIGINT, row_group_num_rows::BIGINT, total_uncompressed_size::BIGINT",
            groups, take_groups, scan, error)) {
        return false;
    }
    merge_groups(scan);
    /* A thread holds a row group's pages as stored and as decompressed. */
    size_t threads = MIN(context_thread_count(context), scan->group_count);
    return duckdb_grant_memory(context->arena, 2 * threads * scan->largest_group_bytes, error);
}

bool parquet_read_rows(const struct context *context, const struct table_reader *reader,
                       struct error *error)
{
    const struct parquet_file *file = reader->layout;
    struct parquet_scan scan = {
        .context = context,
        .reader = reader,
        .file = file,
        .columns.arena = context->arena,
        .threads = ARENA_NEW(context->arena, struct parquet_thread, context_thread_count(context)),
        .turns = TURNS_START,
        .is_wanted_leaf = ARENA_NEW(context->arena, bool, file->leaf_count),
    };
    /* A task that parallel_for() skipped on cancellation would never end its turn. */
    struct context uncancelled = *context;
    uncancelled.cancelled = NULL;
    return (plan_scan(&scan, error) || FAIL_WITHIN(error, "%s", source_name(reader->source))) &&
           parallel_for(&uncancelled, 1 + scan.group_count, run_task, &scan, error) &&
           source_check_unchanged(reader->source, error);
}
