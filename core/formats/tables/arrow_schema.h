/* Parquet has no type for durations: pandas and polars store bare integers, and name the type only
 * in an Arrow schema among the file's metadata. */
#pragma once

#include "core/base/text.h"

/* Whether the schema, an Arrow IPC message, calls the column of this number a duration. */
bool arrow_column_is_duration(struct text schema, size_t column);
