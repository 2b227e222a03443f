/* DuckDB, as one in-memory database for the whole process, started when it is first needed. Its
 * makers' package has no header, so the little that is used of its C API is declared here. */
#pragma once

#include <stdint.h>

#include "core/base/context.h"
#include "core/base/text.h"

/* Starts DuckDB if need be, and lets it use `bytes` more memory, which count against the arena's
 * budget until the arena dies. Call it before any query. */
bool duckdb_grant_memory(struct arena *arena, size_t bytes, struct error *error);

/* One column of some rows of a result. */
struct duckdb_values {
    const void *data;
    const uint64_t *validity; /* a bit for each row that is not null; NULL if none is */
};

static inline bool duckdb_is_null(struct duckdb_values values, size_t row)
{
    return values.validity && !(values.validity[row / 64] >> row % 64 & 1);
}

/* It may also be true for nulls just outside these rows. */
static inline bool duckdb_has_nulls(struct duckdb_values values, size_t first, size_t count)
{
    uint64_t valid = UINT64_MAX;
    for (size_t word = first / 64; values.validity && word * 64 < first + count; word++) {
        valid &= values.validity[word];
    }
    return valid != UINT64_MAX;
}

/* Of a VARCHAR or BLOB column; empty for null. A short text lies within its cell. */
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

/* Runs "SELECT columns FROM from" on the calling thread, and calls `take` with its rows, a few
 * thousand at a time and in order. Several threads may do so at once. A NULL text means that memory
 * was short. */
typedef bool (*duckdb_taker)(void *data, const struct duckdb_values *columns, size_t row_count,
                             struct error *error);
bool duckdb_select(const struct context *context, const char *columns, const char *from,
                   duckdb_taker take, void *data, struct error *error);
