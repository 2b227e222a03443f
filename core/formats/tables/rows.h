/* What every table format gives: a header, and then the cells of chosen columns, in batches on
 * every thread. Formats know nothing of roles or types.
 *
 *     struct rows rows = {.source = source, .options = options, .knows = ...};
 *     rows_open(work, &rows, error), rows_find_column(...), rows_read(work, &rows, &sink, ...)
 */
#pragma once

#include "core/base/intern.h"
#include "core/formats/format.h"
#include "core/input/chunks.h"

/* Dataset fields that the formats read. */
extern const struct option delimiter_option, encoding_option, decimal_option;

/* The dataset field `columns`, and the column that it maps a role to, or NULL. */
extern const struct option columns_option;
const char *rows_mapped_name(const struct config *options, const char *role);

enum {
    ROWS_COLUMN_LIMIT = 100000,
    ROWS_BATCH_LIMIT = 512
};

/* What a reader can take in place of text, from a format whose columns have types. */
enum cell_form {
    CELL_TEXT,   /* one value: a list or an object is an error */
    CELL_NESTED, /* text, in which lists and objects are written as JSON */
    CELL_NUMBER,
    CELL_TIME
};

struct wanted_column {
    size_t index; /* in the header; a column may be wanted more than once */
    enum cell_form form;
};

/* One column of a batch; one pointer is set. Texts have no quotes or spaces around them, are empty
 * for null and absent cells, and have at least eight readable bytes from their start. */
struct cells {
    const struct text *texts;
    const double *numbers; /* NaN for null */
    const int64_t *times;  /* microseconds; INT64_MIN for null */
    bool has_strings;      /* the format has types, and has given strings in this column */
};

/* Rows have slots, which rise in file order. Some slots may stay unused, as for blank lines. */
struct row_batch {
    size_t first_slot;
    size_t count;                /* from 1 to ROWS_BATCH_LIMIT, in consecutive slots */
    const uint64_t *lines;       /* of each row; NULL if the format has none */
    const struct cells *columns; /* one for each wanted column; valid during the call */
};

struct row_sink {
    const struct wanted_column *columns;
    size_t column_count;
    /* Optional; one at a time: batches may now use the slots below `slot_count`. */
    bool (*reserve)(void *data, size_t slot_count, struct error *error);
    /* In parallel. If several batches fail, the earliest gives the error. */
    bool (*take)(void *data, const struct row_batch *batch, size_t thread, struct error *error);
};

/* What a format can tell of the decimal mark before any column is read. */
enum point_hint {
    HINT_NONE,
    HINT_OWN_NUMBERS, /* it has typed numbers, whatever the job says of its text files */
    HINT_POINT,       /* cells of the first rows have decimal points */
    HINT_COMMA        /* they have decimal commas, or semicolons between them */
};

/* This is the `reading` of a DATA_TABLE format. */
struct rows {
    struct source *source;
    const struct config *options;
    /* Whether the caller looks for a column of this name: it tells the header from title rows. */
    bool (*knows)(const void *user_data, struct text name);
    const void *user_data;
    const char *lone_column; /* the name of the one column of a file without a header, or NULL */
    bool wants_all_names;

    /* Set by rows_open(). The names are NUL-terminated; a file without content has none. */
    const struct format *format;
    const struct text *names;
    size_t name_count;
    /* Later JSON rows may have further keys. If a column is missed, set `wants_all_names` and open
     * the rows again, which takes a pass over them all. */
    bool names_incomplete;
    struct intern forgone; /* columns that the caller does without: such a late key is an error */
    uint64_t first_line;   /* of slot 0, if rows follow the header directly; 0 without lines */
    uint64_t text_bytes;   /* of a text format's file, if known, which has no more lines; else 0 */
    enum point_hint point_hint;
    void *layout; /* the format's own */

    /* Set during rows_read(). While `sink` is NULL, a format reads the header and no more. */
    const struct row_sink *sink;
    void *sink_data;
    size_t slot_count;
};

/* Errors of both are prefixed with the source's name. The rows may be read more than once. */
bool rows_open(const struct context *context, struct rows *rows, struct error *error);
bool rows_read(const struct context *context, struct rows *rows, const struct row_sink *sink,
               void *data, struct error *error);

#define COLUMN_ABSENT SIZE_MAX

/* Finds the column of this exact name, else of this name in any letter case and with any spaces
 * around it, else COLUMN_ABSENT. It is an error if two columns have equal claims. */
bool rows_find_column(const struct rows *rows, struct text name, size_t *index,
                      struct error *error);

/* For formats: calls `read` as source_read() does. While only the header
 * is wanted, the rest of the source is left unread. */
bool rows_stream(const struct context *context, struct rows *rows, stream_reader read, void *data,
                 struct error *error);

/* For formats, one at a time: sets aside `count` slots and gives the first. */
bool rows_reserve(struct rows *rows, size_t count, size_t *first_slot, struct error *error);

/* For formats: the same for a chunk, which rows_first_slot() is later asked about. */
bool rows_admit(const struct context *context, struct rows *rows, struct chunk *chunk, size_t count,
                struct error *error);

static inline size_t rows_first_slot(const struct chunk *chunk)
{
    return *(const size_t *)chunk->slot;
}

/* For formats: a thread's batch of text cells, which they fill and then hand over. */
struct text_batch {
    struct row_batch batch;
    size_t capacity;
    uint64_t *lines;
    struct text *texts; /* `capacity` for each wanted column */
    struct cells *columns;
};
bool rows_start_batch(const struct rows *rows, struct arena *arena, struct text_batch *batch);

/* Gives the batch's rows, if any, to the sink, and moves on to the next slots. */
bool rows_hand_over(const struct rows *rows, struct text_batch *batch, size_t thread,
                    struct error *error);

/* For formats: for each wanted column, the first that has the same index. NULL when memory is
 * short. */
size_t *rows_first_uses(const struct rows *rows, struct arena *arena);
