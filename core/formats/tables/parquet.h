/* A Parquet file that is open: parquet.c reads its schema, and parquet_rows.c its rows. */
#pragma once

#include "core/formats/tables/duckdb.h"
#include "core/formats/tables/reader.h"

enum parquet_type {
    PARQUET_OTHER,
    PARQUET_STRING,
    PARQUET_INTEGER, /* that fits in 64 signed bits */
    PARQUET_FLOAT32,
    PARQUET_FLOAT64,
    PARQUET_LOCAL_TIME,
    PARQUET_ZONED_TIME,
    PARQUET_DURATION,
    PARQUET_NESTED
};

struct parquet_column {
    enum parquet_type type;
    size_t first_leaf; /* the file stores a nested column as several */
};

struct parquet_file {
    struct arena *arena; /* holds any copy and DuckDB's memory, until the rows are read */
    char path[32];
    struct parquet_column *columns;
    size_t column_capacity;
    size_t leaf_count;
};

bool parquet_read_rows(const struct context *context, const struct table_reader *reader,
                       struct error *error);
