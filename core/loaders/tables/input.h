/* One input of a table, parsed once into typed columns in the file's order. Missing cells are kept,
 * since their rows may yet be dropped: what a role allows is checked later. */
#pragma once

#include <math.h>

#include "core/base/time_zone.h"
#include "core/data/table.h"
#include "core/formats/tables/reader.h"

enum value_type {
    VALUE_NUMBER,      /* `numbers`; NaN for a missing cell */
    VALUE_NUMBER_LIST, /* `numbers`, `list_size` for each row */
    VALUE_TIME,        /* `times`; TIME_ABSENT for a missing cell */
    VALUE_NAME,        /* codes into `names`, for classes and groups */
    VALUE_ANY_NAME,    /* the same for any cell and any number of them, as for sets */
    VALUE_KEY,         /* `keys` and `hashes`: see keys.h */
    VALUE_TEXT,        /* `texts` */
    VALUE_RANGE,       /* only the `range` of a VALUE_COMPARABLE */
    VALUE_COMPARABLE /* `numbers` that stand for cells of any type: see cells_read_comparables() */
};

enum {
    INPUT_ROW_LIMIT = 2000000000,
    INPUT_NAME_LIMIT = 1000000, /* in a VALUE_NAME column */
    NARROW_CODE_COUNT = 256,
    /* Ids that nobody asked for are kept up to here, for the list of worst samples. */
    FEW_IDS = 1 << 17
};

struct number_range {
    double least, greatest;
    bool has_missing;
};
#define NUMBER_RANGE_EMPTY ((struct number_range){INFINITY, -INFINITY, false})
void number_range_add(struct number_range *range, const double *numbers, size_t count);

/* What is read of one of the file's columns. */
struct column_request {
    size_t index; /* in the header */
    enum value_type type;
    size_t element;      /* of a list cell, plus one; 0 for the cell itself */
    bool takes_booleans; /* as the numbers 1 and 0 */
};

struct input_column {
    struct column_request request;
    const char *name;
    struct input_column *next; /* with the same index */

    union {
        void *values;
        double *numbers;
        int64_t *times;
        uint64_t *keys;
        struct text *texts;
    };
    size_t capacity; /* of `values`, in bytes */
    uint32_t *hashes;
    size_t hash_capacity;
    atomic_bool keys_dropped;
    struct intern names; /* in order of first appearance */
    size_t list_size;

    struct number_range range; /* of the numbers; for times, of those written as numbers */
    bool needs_key;            /* a JSON row may not leave it out */
    bool is_float32;
    atomic_uint currencies;
};

static inline struct codes input_column_codes(const struct input_column *column)
{
    return column->names.count <= NARROW_CODE_COUNT ? (struct codes){column->values, NULL}
                                                    : (struct codes){NULL, column->values};
}

struct cell_address {
    const struct input_column *column; /* NULL: there is no such cell */
    size_t row;
};

struct table_input {
    struct table_reader reader;
    struct input_column **columns;
    size_t column_count, column_capacity;
    struct input_column **by_index;
    size_t index_capacity;
    bool keeps_keys;
    bool times_only_order; /* so the unit of those that are numbers does not matter */
    bool was_read;

    size_t row_count;
    char point; /* the decimal mark */
    struct row_places places;
    struct cell_address first_local_time, first_zoned_time;
};

/* NULL if it was not asked for. */
struct input_column *table_input_find(const struct table_input *input,
                                      struct column_request request);

/* The same, but asks for it if need be. NULL when memory is short. */
struct input_column *table_input_add(struct table_input *input, struct column_request request);

bool table_input_read(const struct context *context, struct table_input *input,
                      struct error *error);

/* As table_blame_cell(), for a row of the input. */
bool table_input_blame(const struct table_input *input, struct cell_address cell,
                       struct error *error);

static inline size_t places_row(const struct row_places *places, size_t row)
{
    return places->rows ? places->rows[row] : row;
}

/* The input's items that stand behind a table's rows, which may be `items` itself. Their size is 4,
 * 8 or 16. NULL when memory is short. */
const void *places_gather(struct arena *arena, const struct row_places *places, size_t count,
                          const void *items, size_t size);
