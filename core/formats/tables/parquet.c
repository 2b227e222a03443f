/* Parquet, through DuckDB, which reads the file in place by its descriptor. */
#include "core/formats/tables/parquet.h"

#include <endian.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/formats/tables/arrow_schema.h"

enum {
    QUERY_BYTES = 8 << 20,
    /* DuckDB's memory for each byte of the footer, which every query unpacks. */
    FOOTER_EXPANSION = 40
};

static enum parquet_type type_named(struct text name)
{
    static const char *const integers[] = {"BIGINT",   "INTEGER",   "SMALLINT", "TINYINT",
                                           "UINTEGER", "USMALLINT", "UTINYINT"};
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        if (text_is(name, integers[i])) {
            return PARQUET_INTEGER;
        }
    }
    if (text_starts_with(name, "TIMESTAMPTZ") || text_is(name, "TIMESTAMP WITH TIME ZONE")) {
        return PARQUET_ZONED_TIME;
    }
    return text_starts_with(name, "TIMESTAMP") || text_is(name, "DATE") ? PARQUET_LOCAL_TIME
           : text_is(name, "DOUBLE")                                    ? PARQUET_FLOAT64
           : text_is(name, "FLOAT")                                     ? PARQUET_FLOAT32
           : text_is(name, "VARCHAR")                                   ? PARQUET_STRING
                                                                        : PARQUET_OTHER;
}

struct schema_walk {
    struct table_reader *reader;
    bool is_past_root;
    int64_t descendants_due; /* of the last column */
};

/* The schema is a tree, listed depth first. The root's children are the columns. */
static bool take_schema(void *data, const struct duckdb_values *values, size_t count,
                        struct error *error)
{
    struct schema_walk *walk = data;
    struct table_reader *reader = walk->reader;
    struct parquet_file *file = reader->layout;
    for (size_t row = !walk->is_past_root; row < count; row++) {
        int64_t children = ((const int64_t *)values[1].data)[row];
        if (walk->descendants_due <= 0) {
            if (!ARRAY_RESERVE(reader->arena, file->columns, file->column_capacity,
                               reader->name_count + 1)) {
                return FAIL_MEMORY(error);
            }
            bool is_nested = children > 0 || text_is(duckdb_text(values[3], row), "REPEATED");
            file->columns[reader->name_count] = (struct parquet_column){
                is_nested ? PARQUET_NESTED : type_named(duckdb_text(values[2], row)),
                file->leaf_count};
            if (!table_reader_add_name(reader, duckdb_text(values[0], row), error)) {
                return false;
            }
            walk->descendants_due = 1;
        }
        walk->descendants_due += children - 1;
        file->leaf_count += children <= 0;
    }
    walk->is_past_root = true;
    return true;
}

static bool take_arrow_schema(void *data, const struct duckdb_values *values, size_t count,
                              struct error *error)
{
    (void)error;
    const struct table_reader *reader = data;
    struct parquet_column *columns = ((struct parquet_file *)reader->layout)->columns;
    for (size_t i = 0; count && i < reader->name_count; i++) {
        if (columns[i].type == PARQUET_INTEGER &&
            arrow_column_is_duration(duckdb_text(values[0], 0), i)) {
            columns[i].type = PARQUET_DURATION;
        }
    }
    return true;
}

/* A file ends with its footer's length and the four magic bytes. */
static size_t footer_size(int descriptor)
{
    struct stat status;
    uint32_t size = 0;
    bool has_size = fstat(descriptor, &status) == 0 &&
                    pread(descriptor, &size, sizeof size, status.st_size - 8) == sizeof size;
    return has_size && le32toh(size) < status.st_size ? le32toh(size) : 0;
}

static bool read_schema(const struct context *context, struct table_reader *reader, int descriptor,
                        struct error *error)
{
    struct parquet_file *file = reader->layout;
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
    const char *schema = arena_printf(file->arena, "parquet_schema('%s')", file->path);
    const char *arrow = arena_printf(
        file->arena, "parquet_kv_metadata('%s') WHERE key = 'ARROW:schema'::BLOB", file->path);
    return duckdb_grant_memory(file->arena,
                               QUERY_BYTES + FOOTER_EXPANSION * footer_size(descriptor), error) &&
           duckdb_select(context,
                         "name, coalesce(num_children, 0)::BIGINT, duckdb_type, repetition_type",
                         schema, take_schema, &(struct schema_walk){.reader = reader}, error) &&
           duckdb_select(context, "try(from_base64(decode(value)))", arrow, take_arrow_schema,
                         reader, error);
}

static bool read_parquet(const struct context *context, struct source *source, void *data,
                         struct error *error)
{
    struct table_reader *reader = data;
    if (reader->sink) {
        bool read = parquet_read_rows(context, reader, error);
        arena_destroy(((struct parquet_file *)reader->layout)->arena);
        return read;
    }
    struct parquet_file *file = reader->layout = ARENA_NEW(context->arena, struct parquet_file, 1);
    struct context own;
    if (!file || !context_with_scratch(context, &own, error)) {
        return FAIL_MEMORY(error);
    }
    file->arena = own.arena;
    reader->decimal_hint = HINT_OWN_NUMBERS;
    int descriptor;
    return source_open_seekable(&own, source, &descriptor, error) &&
           (read_schema(&own, reader, descriptor, error) ||
            FAIL_WITHIN(error, "%s", source_name(source)));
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
