/* One input of a table, read into arrays in the file's order. It knows what kind of value each
 * field holds, but not what a role allows: gaps are kept, since their rows may yet be dropped. */
#pragma once

#include <math.h>

#include "core/data/table.h"
#include "core/formats/tables/rows.h"

enum field_kind {
    FIELD_NUMBER, /* NaN for a missing value */
    FIELD_TIME,   /* TIME_ABSENT for one */
    FIELD_NAME,   /* classes and groups, coded */
    FIELD_RAW,    /* sets, and labels that no metric reads: coded too, but any cell will do */
    FIELD_ID,
    FIELD_KIND_COUNT
};

enum {
    PART_ROW_LIMIT = 2000000000,
    PART_NAME_LIMIT = 1000000, /* distinct cells in a FIELD_NAME */
    /* Ids that nobody asked for are kept up to here, for the list of worst samples. */
    PART_FEW_IDS = 1 << 17
};

struct number_range {
    double least, greatest;
    bool has_gaps;
};

/* A column of the file, read as one kind. */
struct field {
    enum field_kind kind;
    size_t index; /* in the header */
    const char *name;

    double *numbers;
    struct number_range range;
    int64_t *times;
    struct codes codes;
    const struct text *names; /* bytewise in order in a FIELD_NAME */
    size_t name_count;
    struct text *ids; /* NULL if they were dropped */
    uint32_t *id_hashes;
};

struct part {
    struct rows rows;
    struct field **fields;
    size_t field_count;
    size_t field_capacity;
    struct field *(*by_column)[FIELD_KIND_COUNT];
    bool keeps_ids;
    bool was_read;

    size_t row_count;
    char point; /* the decimal mark */
    struct row_places places;
};

extern const struct option date_format_option;

/* The field that reads this column as this kind, added if need be. NULL when memory is short. */
struct field *part_field(struct arena *arena, struct part *part, size_t index,
                         enum field_kind kind);

/* Reads the fields. Id hashes go in `scratch`, and all else in the work's arena. */
bool part_read(const struct context *context, struct arena *scratch, struct part *part,
               struct error *error);

/* Widens the range, which starts as NUMBER_RANGE_EMPTY. */
void number_range_add(struct number_range *range, const double *numbers, size_t count);
#define NUMBER_RANGE_EMPTY ((struct number_range){INFINITY, -INFINITY, false})
