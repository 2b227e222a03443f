/* Opens a table's inputs and decides which column of which input plays each role. */
#pragma once

#include "core/loaders/loader.h"
#include "core/loaders/tables/input.h"

#define PANDAS_PARQUET_INDEX "__index_level_0__"

struct binding {
    const struct role *role; /* NULL for a column that plays none, such as a slice's */
    struct table_input *input;
    const struct input_column *column; /* NULL if there is no such column */
    struct text suffix;
};

struct binding_list {
    struct binding *items;
    size_t count, capacity;
};

/* An input's id: one column, or several that are combined once they are read. */
struct id_binding {
    const struct input_column *keys; /* NULL if it has no id */
    struct input_column **parts;
    size_t part_count;
};

/* A column that both inputs have, read to see whether they agree. */
struct shared_column {
    const struct input_column *truth, *predictions;
    bool has_role;
    bool names_differ; /* they are only named like keys, and may be unrelated */
};

struct bindings {
    /* The same if one input holds both. A variant's truth is the clean input's, already read. */
    struct table_input *truth, *predictions;
    struct table_input *history; /* NULL unless a metric reads it */

    struct binding_list roles, history_roles; /* in the order asked for */
    struct binding_list slices;
    struct id_binding truth_ids, prediction_ids;
    struct binding label; /* for the fingerprint, whether or not a metric needs it */
    struct binding clusters;
    const struct input_column *file_names;                     /* bound with `units_only` alone */
    const struct input_column *unmapped_history_dates;         /* if the history has no timestamp */
    const struct input_column *history_times, *forecast_times; /* else these, to compare */
    const struct input_column *lone_index; /* of the predictions, if rows pair by position */
    struct shared_column *shared;
    size_t shared_count, shared_capacity;
    bool allows_no_rows;
};

/* `clean` is the clean input's bindings if the request is for a variant. */
bool bindings_make(const struct context *context, const struct load_request *request,
                   const struct bindings *clean, struct bindings *bindings, struct error *error);

/* Once the inputs are read: combines ids, and splits a list of scores into a column for each class.
 */
bool bindings_complete(const struct context *context, const struct load_request *request,
                       struct bindings *bindings, struct error *error);

/* NULL if no role weighs the rows. */
const struct binding *bindings_weight(const struct bindings *bindings);
