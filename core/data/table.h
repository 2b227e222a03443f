/* Rows as columns. Metrics ask for roles; the table loader binds them to the files' columns, reads
 * only those, and refuses any cell that does not fit its role's type. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/number.h"
#include "core/base/text.h"

enum column_type {
    COLUMN_NUMBER,    /* `numbers`, finite */
    COLUMN_BOUND,     /* `numbers`, which may be infinite */
    COLUMN_CLASS,     /* `codes` into the table's `classes` */
    COLUMN_GROUP,     /* `codes` into the column's own `names`, none of them empty */
    COLUMN_TIME,      /* `times`, in microseconds */
    COLUMN_OPEN_TIME, /* `times`, with TIME_ABSENT for an empty cell */
    COLUMN_TEXT,      /* `texts`: valid UTF-8 without the spaces around it, which may be empty */
    COLUMN_CLASS_SET  /* row r has `members[set_starts[r] .. set_starts[r + 1])`, all distinct */
};

#define TIME_ABSENT INT64_MIN

/* Which input a role is read from when truth and predictions are two tables. */
enum role_side {
    ROLE_TRUTH,
    ROLE_PREDICTIONS,
    ROLE_TRUTH_FIRST,
    ROLE_PREDICTIONS_FIRST, /* for the columns that a config names */
    ROLE_HISTORY            /* the dataset's `history`, which becomes the table's `history` */
};

enum role_binding {
    BIND_BY_NAME,     /* exactly, else ignoring letter case and surrounding spaces */
    BIND_EXACTLY,     /* a near match is an error that names "columns" */
    BIND_IF_MAPPED,   /* only through `columns`; an unmapped column of that name gets a warning */
    BIND_BY_PREFIX,   /* every column named by the role's name and a number, as in "member_3" */
    BIND_CLASS_PREFIX /* the same with a class for the number, as in "score_cat" */
};

/* Roles are constants, known by their address. Two may share a name: `label` is a class to
 * classification and a number to regression. */
struct role {
    const char *name;
    const char *const *other_names; /* tried in turn if it is unmapped and absent; may be NULL */
    enum column_type type;
    enum role_side side;
    enum role_binding binding;
    bool non_negative;
    bool is_measured;  /* it describes the model, as a latency does, even if the truth holds it */
    bool may_be_truth; /* see require_named() */
    bool may_be_bare;  /* the prefix is optional for a number between 0 and 1, as in "0.9" */
    bool weighs_rows;  /* rows where it is 0 are absent; it is part of the truth's fingerprint */
};

static inline bool role_is_prefix(const struct role *role)
{
    return role->binding == BIND_BY_PREFIX || role->binding == BIND_CLASS_PREFIX;
}

#define ROLES(...) ((const struct role *const[]){__VA_ARGS__, NULL})

/* How a metric chooses its columns once the headers are known. The loader implements it. */
struct column_plan {
    bool (*offers)(struct column_plan *plan, const struct role *role);
    /* Asks for the role to be read. Fails, naming the role, if no column has it. */
    bool (*require)(struct column_plan *plan, const struct role *role, struct error *error);
    /* The same for a number column that a metric's config names. True and false are 1 and 0. Find
     * it with table_named_column(). A variant needs its own, unless it `may_be_truth`. */
    bool (*require_named)(struct column_plan *plan, const char *name, bool may_be_truth,
                          struct error *error);
    /* Whether the dataset's `columns` has an entry for the role. */
    bool (*is_mapped)(struct column_plan *plan, const struct role *role);
    /* Cleared by any metric for which a table without rows is an error. */
    bool allows_no_rows;
};

/* One byte a row while there are at most 256 distinct values, else four. One pointer is NULL. */
struct codes {
    const uint8_t *narrow;
    const uint32_t *wide;
};

static inline uint32_t codes_at(struct codes codes, size_t row)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): one of the two is always set. */
    return codes.narrow ? codes.narrow[row] : codes.wide[row];
}

/* Classes that are numbers compare by value, and true/yes and false/no are 1 and 0. */
struct table_class {
    struct text name; /* NUL-terminated; a number's is its shortest text, such as "1" */
    bool is_number;
    double number;
};

/* Consecutive rows of an input that are consecutive lines of one file, or rows of one without
 * lines. */
struct row_run {
    const char *input; /* the file's name */
    size_t row;        /* the first, from 0 in the whole input */
    uint64_t line;     /* of that row; 0 if the file has no lines */
};

/* Where a table's rows are in one of its inputs. */
struct row_places {
    const char *input;
    const uint32_t *rows; /* each row's number in the input, from 0; NULL: its own */
    const struct row_run *runs;
    size_t run_count;
};

struct column {
    const struct role *role;
    const char *name;      /* as in the file */
    struct text suffix;    /* after a prefix role's name */
    uint32_t suffix_class; /* for BIND_CLASS_PREFIX */

    const double *numbers;
    double least, greatest; /* of `numbers`, so that range checks need no pass */
    bool is_float32;        /* the file holds 32-bit floats, so its 0.7 is (float)0.7 */
    const int64_t *times;
    const struct text *texts;
    struct codes codes;
    const struct text *names;
    size_t name_count;
    const uint32_t *set_starts;
    const uint32_t *members;

    /* For classes, sets and groups: names that the input has only in rows which a sample or a
     * weight of 0 removed. Nothing is known of them, which is not the same as their absence. */
    const struct text *removed_names;
    size_t removed_count;

    const struct row_places *places;
};

/* The content of a DATA_TABLE dataset. Its units are the rows. */
struct table {
    size_t row_count;
    const struct column *columns; /* a prefix role's are adjacent, in file order */
    size_t column_count;
    const struct table_class *classes; /* of all class columns, sets and suffixes together: numbers
                                          ascending, then texts bytewise */
    size_t class_count;
    bool ignores_case;
    /* The columns of the ROLE_HISTORY roles, with rows and group names of their own. It is never
     * sampled. NULL if no metric asked for one. */
    const struct table *history;
};

#define CLASS_NONE UINT32_MAX

/* NULL if the role was not required. For a prefix role, the first of table_column_count(). */
const struct column *table_column(const struct table *table, const struct role *role);
size_t table_column_count(const struct table *table, const struct role *role);

/* The column that require_named() asked for. */
const struct column *table_named_column(const struct table *table, const char *name);

/* The first row whose number is outside [least, greatest], or the table's row count. */
size_t column_find_outside(const struct table *table, const struct column *column, double least,
                           double greatest);

/* true and yes are 1, and false and no are 0, in any letter case. */
bool table_read_boolean(struct text text, double *value);

/* What a cell's text means as a class. A number's name is kept in `digits`. */
struct table_class table_class_of(struct text text, char point, struct number_text *digits);

/* The class that a cell with this text would be, or CLASS_NONE. */
uint32_t table_find_class(const struct table *table, struct text text);

/* Prefixes an error with the cell's input, column and "line N" or "row N". Returns false. */
bool table_blame_cell(const struct column *column, size_t row, struct error *error);

/* The same without the input's name, for errors that its source will prefix. */
bool table_blame_cell_in_input(const struct column *column, size_t row, struct error *error);
