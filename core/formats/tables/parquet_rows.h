/* Takes the wanted columns out of a Parquet file, a range of rows on each thread. */
#pragma once

#include "core/formats/tables/duckdb.h"
#include "core/formats/tables/rows.h"

enum parquet_type {
    PARQUET_OTHER,
    PARQUET_STRING,
    PARQUET_INTEGER, /* that fits in 64 signed bits */
    PARQUET_FLOAT,
    PARQUET_TIME,
    PARQUET_FINE_TIME, /* in nanoseconds with a zone, which epoch_us() does not take */
    PARQUET_NESTED
};

/* From the name of DuckDB's type for the column. */
enum parquet_type parquet_type_named(struct text name);

/* `types` has one for each of the header's names. */
bool parquet_read_rows(const struct context *context, const struct duckdb *database,
                       const char *path, const enum parquet_type *types, struct rows *rows,
                       struct error *error);
