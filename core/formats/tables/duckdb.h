/* DuckDB, loaded when it is first needed, as a sealed in-memory database that can read one file.
 * Its makers' package has no header, so the little that is used of its C API is declared here. */
#pragma once

#include <stdint.h>

#include "core/base/context.h"
#include "core/base/text.h"

struct duckdb;

/* The database lives as long as the work's arena. */
bool duckdb_start(const struct context *context, const char *path, struct duckdb **database,
                  struct error *error);

/* One column of some rows of a result. */
struct duckdb_values {
    const void *data;
    const uint64_t *validity; /* a bit for each row that is not null; NULL if none is */
};

static inline bool duckdb_is_null(struct duckdb_values values, size_t row)
{
    return values.validity && !(values.validity[row / 64] >> row % 64 & 1);
}

/* Of a VARCHAR column; empty for null. A short text lies within its cell. */
static inline struct text duckdb_text(struct duckdb_values values, size_t row)
{
    enum {
        CELL_BYTES = 16,
        INLINE_BYTES = 12
    };
    const char *cell = (const char *)values.data + row * CELL_BYTES;
    uint32_t size = 0;
    if (!duckdb_is_null(values, row)) {
        memcpy(&size, cell, sizeof size);
    }
    struct text text = {cell + CELL_BYTES - INLINE_BYTES, size};
    if (size > INLINE_BYTES) {
        memcpy(&text.data, cell + CELL_BYTES - sizeof text.data, sizeof text.data);
    }
    return text;
}

/* Runs a query on the calling thread, and calls `take` with its rows, a few thousand at a time and
 * in order. Several threads may do so at once. */
typedef bool (*duckdb_taker)(void *data, const struct duckdb_values *columns, size_t row_count,
                             struct error *error);
bool duckdb_select(const struct context *context, const struct duckdb *database, const char *query,
                   duckdb_taker take, void *data, struct error *error);
