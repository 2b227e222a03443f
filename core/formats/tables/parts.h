/* A folder or archive of part files as one table, as Spark, Dask and pandas write them. */
#pragma once

#include "core/formats/tables/reader.h"

/* False for a file, and for a collection that is just one ordinary file. */
bool table_has_parts(const struct source *source);

/* The header is the first part's, followed by the keys of its KEY=VALUE folders. */
bool table_parts_open(const struct context *context, struct table_reader *reader,
                      struct error *error);
bool table_parts_read(const struct context *context, struct table_reader *reader,
                      struct error *error);
