/* Reads a table in any format, as one file or as parts: first its header, and then, once, the cells
 * of chosen columns, in batches on every thread. Formats know nothing of roles.
 *
 *     struct table_reader reader = {.source = source, .options = options, .expected = &names};
 *     table_reader_open(), table_reader_find() for each column, table_reader_read()
 */
#pragma once

#include "core/base/intern.h"
#include "core/formats/format.h"
#include "core/formats/tables/options.h"

enum {
    TABLE_COLUMN_LIMIT = 100000,
    BATCH_ROW_LIMIT = 512
};

/* Column names and prefixes of names, matched in any letter case. Start with `{.arena = arena}`. */
struct name_patterns {
    struct arena *arena;
    struct name_pattern *patterns;
    size_t count, capacity;
    bool lacked_memory;
};

/* The text is borrowed. An empty one is ignored. */
void name_patterns_add(struct name_patterns *patterns, const char *text, bool is_prefix);
bool name_patterns_match(const struct name_patterns *patterns, struct text name);

/* What the caller can take besides text, from a format whose columns have types. */
enum cell_form {
    CELL_TEXT,    /* nothing else; a list or an object is an error */
    CELL_NESTED,  /* nothing else; lists and objects are written as JSON */
    CELL_INTEGER, /* `integers` */
    CELL_NUMBER,  /* `numbers` */
    CELL_TIME     /* `times` */
};

struct wanted_column {
    size_t index; /* in the header; a column may be wanted more than once */
    enum cell_form form;
    bool needs_key; /* a JSON row that lacks the key is an error, rather than an empty cell */
};

/* One column of a batch; one pointer is set. Texts have no quotes or spaces around them, and are
 * empty for null and absent cells. */
struct cells {
    const struct text *texts;
    const int64_t *integers;
    const double *numbers; /* NaN for null */
    const int64_t *times;  /* microseconds; INT64_MIN for null */
    bool has_strings;      /* the format has types, and has given strings in this column */
    bool is_float32;
    bool has_zone; /* the times are in UTC, not in an unknown local zone */
};

/* It is valid during the call, except for `input`, which lasts. */
struct row_batch {
    size_t count;                /* from 1 to BATCH_ROW_LIMIT */
    const uint64_t *lines;       /* of each row; NULL if the format has none */
    const struct cells *columns; /* one for each wanted column */
    const char *input;           /* the name of the file or part */
};

struct row_sink {
    const struct wanted_column *columns;
    size_t column_count;
    void *data;
    /* In parallel: parses a batch into the thread's own buffers. */
    bool (*take)(void *data, const struct row_batch *batch, size_t thread, struct error *error);
    /* In file order: appends to the result the rows that the thread has taken since the last call.
     * They are consecutive rows of one file, and there may be none. */
    append_task append;
};

/* What a format can tell of the decimal mark before any column is read. */
enum decimal_hint {
    HINT_NONE,
    HINT_OWN_NUMBERS, /* it has typed numbers, whatever the job says of its text files */
    HINT_POINT,       /* cells of the first rows have decimal points */
    HINT_SEMICOLONS,  /* no cell shows it, but semicolons often go with decimal commas */
    HINT_COMMA        /* cells of the first rows have decimal commas */
};

/* The read() of a DATA_TABLE format is given this. A format reads the header while `sink` is NULL,
 * and the rows otherwise. */
struct table_reader {
    struct source *source;
    const struct config *options;
    /* Names that the caller may look for. They tell the header from titles above it. */
    const struct name_patterns *expected;

    /* Set by table_reader_open(). */
    struct arena *arena;
    const struct format *format; /* of the first part, if there are parts */
    struct text *names;          /* NUL-terminated; a file without content has none */
    size_t name_count, name_capacity;
    bool lacks_header;     /* so the names are 1, 2 and so on */
    bool names_incomplete; /* they are the keys of the first JSON rows, and more rows follow */
    enum decimal_hint decimal_hint;
    void *layout; /* the format's own */
    struct table_parts *parts;

    /* The caller adds the columns that it would have read, had the header had them. If a later row
     * or part brings one, that is an error. */
    struct name_patterns missed;

    /* Set by table_reader_read(). */
    const struct row_sink *sink;
    atomic_bool skipped_blank_lines;
    bool last_row_says_total;
};

/* Errors of both start with the source's name. */
bool table_reader_open(const struct context *context, struct table_reader *reader,
                       struct error *error);
bool table_reader_read(const struct context *context, struct table_reader *reader,
                       const struct row_sink *sink, struct error *error);

#define COLUMN_ABSENT SIZE_MAX

/* Finds the column of this exact name, else of this name in any letter case and with any spaces
 * around it, else COLUMN_ABSENT. It is an error if two columns match equally well. */
bool table_reader_find(const struct table_reader *reader, const char *name, size_t *index,
                       struct error *error);

/* Adds a copy of a name to the header. If `names_incomplete`, the caller may so add a key that it
 * needs; it is an error if no row has it. */
bool table_reader_add_name(struct table_reader *reader, struct text name, struct error *error);

/* Ends an error's message with the first of the header's names. Returns false. */
bool table_reader_list_names(const struct table_reader *reader, struct error *error);

/* The rest is for formats. */

/* A thread's batch of text cells, which a format fills and then hands over. */
struct text_batch {
    struct row_batch batch;
    size_t capacity;
    uint64_t *lines;
    struct text *texts; /* `capacity` for each wanted column */
    struct cells *columns;
};
bool text_batch_start(struct text_batch *batch, struct arena *arena,
                      const struct table_reader *reader, bool has_lines);

/* Gives the batch's rows, if any, to the sink, and empties it. */
bool text_batch_hand_over(struct text_batch *batch, const struct row_sink *sink, size_t thread,
                          struct error *error);

/* For each of the header's columns, the first wanted column that has it, or COLUMN_ABSENT. NULL
 * when memory is short. */
size_t *table_reader_first_uses(const struct table_reader *reader, struct arena *arena);

#define NESTED_CELL_ADVICE                                                                         \
    "but a row has one value there: map one element in \"columns\", as in \"name[1]\", or score "  \
    "sets of labels with the multilabel metrics"
