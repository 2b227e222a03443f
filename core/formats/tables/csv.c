/* Delimited text: CSV, TSV and their kin. Each line of a chunk has a slot, so a file without blank
 * lines or line breaks in its cells fills the slots exactly. */
#include <inttypes.h>
#include <sys/param.h>

#include "core/formats/tables/csv_header.h"
#include "core/input/delimited.h"

/* Progress through a chunk's records. */
struct walk {
    size_t field;
    uint64_t line; /* of the next record, but for the breaks that are not yet counted */
    size_t breaks_counted;
    bool regular;
};

struct thread {
    struct delimited index;
    struct walk walk;
    struct text_batch batch;
    uint32_t firsts[ROWS_BATCH_LIMIT]; /* the first field of each row of the batch */
};

struct csv {
    const struct context *context;
    struct rows *rows;
    const struct csv_layout *layout;
    struct thread *threads;
    size_t *same_as; /* for each wanted column, the first that has its index */
};

static size_t cut_records(void *data, struct text bytes)
{
    const struct csv *csv = data;
    size_t size = delimited_cut(bytes, csv->layout->delimiter);
    /* A quote left open hides every record's end: let the parse say where it is. */
    bool runaway =
        !size && bytes.size >= CHUNK_RECORD_LIMIT / 2 && memchr(bytes.data, '\n', bytes.size);
    return runaway ? bytes.size : size;
}

static bool admit_chunk(void *data, struct chunk *chunk, struct error *error)
{
    struct csv *csv = data;
    return rows_admit(csv->context, csv->rows, chunk, chunk->newlines + chunk->last, error);
}

static bool are_blank(const struct delimited *index, size_t first, size_t count)
{
    for (size_t field = first; field < first + count; field++) {
        struct text raw = text_trim(delimited_raw(index, field, 1));
        if (raw.size && !text_is(raw, "\"\"")) {
            return false;
        }
    }
    return true;
}

/* DOS's end-of-file mark, or the fence that closes a table pasted from Markdown. */
static bool is_wrapping(struct text record)
{
    return text_is(record, "\x1a") || text_is(record, "```");
}

static bool repeats_header(const struct csv *csv, struct text record)
{
    if (text_starts_with(record, "\xef\xbb\xbf")) {
        record = (struct text){record.data + 3, record.size - 3};
    }
    return csv->rows->name_count > 1 && text_equal(record, csv->layout->header);
}

/* The likeliest cause of a record's wrong width. */
static const char *explain_width(struct text record, size_t width, size_t columns)
{
    if (memmem(record.data, record.size, "\\\"", 2)) {
        return " (a quote within a cell is written twice, not after a backslash; in Spark, set "
               "the option \"escape\" to the quote)";
    }
    if (width == columns + 1 && text_starts_with(record, "\"1\"")) {
        return " (R's write.table leaves out the header of row names unless col.names = NA)";
    }
    return width > columns ? " (a cell that holds the delimiter needs quotes)" : "";
}

enum record_kind {
    RECORD_ROW,
    RECORD_FILLER,
    RECORD_REFUSED
};

/* Looks closely at a record whose width or first byte is unusual. */
static enum record_kind judge_record(const struct csv *csv, const struct delimited *index,
                                     size_t first, uint64_t line, struct error *error)
{
    size_t columns = csv->rows->name_count;
    size_t width = delimited_record_width(index, first);
    struct text record = text_trim(delimited_raw(index, first, width));
    /* In a table of one column, "" is how writers tell an empty cell from a blank line. */
    bool is_empty_cell = columns == 1 && text_is(record, "\"\"");
    if ((are_blank(index, first, width) && !is_empty_cell) || is_wrapping(record)) {
        return RECORD_FILLER;
    }
    if (repeats_header(csv, record)) {
        context_warn(csv->context, WARNING_REPEATED_HEADER,
                     "%s: the header is repeated among the rows, as when files are joined end to "
                     "end; the repeats are not rows",
                     source_name(csv->rows->source));
        return RECORD_FILLER;
    }
    if (width > columns ? are_blank(index, first + columns, width - columns)
                        : width >= csv->layout->least_width) {
        return RECORD_ROW;
    }
    error_set(error, ERROR_INPUT,
              "line %" PRIu64 " has %zu field%s, but the header has %zu%s: %.*s", line, width,
              width == 1 ? "" : "s", columns, explain_width(record, width, columns),
              TEXT_ARGS(record));
    return RECORD_REFUSED;
}

static bool hand_over(const struct csv *csv, size_t thread_number, struct error *error)
{
    struct thread *thread = &csv->threads[thread_number];
    size_t count = thread->batch.batch.count;
    const struct row_sink *sink = csv->rows->sink;
    for (size_t column = 0; column < sink->column_count; column++) {
        if (csv->same_as[column] != column) {
            thread->batch.columns[column] = thread->batch.columns[csv->same_as[column]];
            continue;
        }
        struct text *texts = thread->batch.texts + column * thread->batch.capacity;
        delimited_column(&thread->index, thread->firsts, count, sink->columns[column].index, texts);
    }
    return rows_hand_over(csv->rows, &thread->batch, thread_number, error);
}

/* Whether every record has the header's width. */
static bool is_regular(const struct delimited *index, size_t width)
{
    if (!width || index->field_count != index->record_count * width) {
        return false;
    }
    bool regular = true;
    for (size_t last = width - 1; last < index->field_count; last += width) {
        regular &= delimited_ends_record(index, last);
    }
    return regular;
}

/* Cheap, and true of nearly every row: it is neither blank nor the header again. */
static inline bool is_plainly_row(const char *record, char delimiter, struct text header)
{
    signed char first = (signed char)record[record[0] == '"'];
    return first > '"' && first != delimiter && first != '`' &&
           (record[0] != header.data[0] || header.size < 2 || record[1] != header.data[1]);
}

/* The line on which the next record starts. */
static inline uint64_t count_line(struct walk *walk, const struct delimited *index)
{
    while (walk->breaks_counted < index->break_count &&
           index->breaks[walk->breaks_counted] < index->starts[walk->field]) {
        walk->breaks_counted++;
        walk->line++;
    }
    return walk->line++;
}

/* Gathers a whole batch at once, if each of its records is a line and plainly a row. */
static bool gather_plain_rows(const struct csv *csv, struct thread *thread)
{
    const struct delimited index = thread->index;
    const struct text header = csv->layout->header;
    const size_t columns = csv->rows->name_count;
    const struct walk walk = thread->walk;
    if (!walk.regular || index.break_count) {
        return false;
    }
    size_t count = (index.field_count - walk.field) / columns;
    count = MIN(count, thread->batch.capacity);
    for (size_t row = 0, field = walk.field; row < count; row++, field += columns) {
        if (!is_plainly_row(index.text + index.starts[field], index.delimiter, header)) {
            return false;
        }
        thread->firsts[row] = (uint32_t)field;
        thread->batch.lines[row] = walk.line + row;
    }
    thread->walk.field += count * columns;
    thread->walk.line += count;
    thread->batch.batch.count = count;
    return true;
}

/* Gathers the rows among the next records, until a batch is full or one is refused. */
static bool gather_rows(const struct csv *csv, struct thread *thread, struct error *error)
{
    const struct delimited index = thread->index;
    const struct text header = csv->layout->header;
    const size_t columns = csv->rows->name_count;
    const size_t capacity = thread->batch.capacity;
    struct walk walk = thread->walk;
    uint64_t *lines = thread->batch.lines;
    size_t count = 0;
    bool fits = true;
    while (fits && walk.field < index.field_count && count < capacity) {
        const char *record = index.text + index.starts[walk.field];
        size_t width = walk.regular ? columns : delimited_record_width(&index, walk.field);
        uint64_t line = count_line(&walk, &index);
        enum record_kind kind = width == columns && is_plainly_row(record, index.delimiter, header)
                                    ? RECORD_ROW
                                    : judge_record(csv, &thread->index, walk.field, line, error);
        thread->firsts[count] = (uint32_t)walk.field;
        lines[count] = line;
        count += kind == RECORD_ROW;
        fits = kind != RECORD_REFUSED;
        walk.field += width;
    }
    thread->walk = walk;
    thread->batch.batch.count = count;
    return fits;
}

/* It may be a row like any other, so it is scored. */
static void warn_of_total(const struct csv *csv, const struct thread *thread)
{
    static const char *const words[] = {"total", "totals", "grand total", "sum", "average", "mean"};
    size_t last = thread->batch.batch.count - 1;
    struct text first = text_trim(delimited_raw(&thread->index, thread->firsts[last], 1));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_any_case(first, text_of(words[i]))) {
            context_warn(
                csv->context, WARNING_TOTAL_ROW,
                "%s: line %" PRIu64
                " starts with \"%.*s\" and was scored as a row; remove it if it sums up the others",
                source_name(csv->rows->source), thread->batch.lines[last], TEXT_ARGS(first));
        }
    }
}

static bool read_records(const struct csv *csv, const struct chunk *chunk, size_t thread_number,
                         struct error *error)
{
    struct thread *thread = &csv->threads[thread_number];
    const struct delimited *index = &thread->index;
    uint64_t first_line = csv->rows->first_line + rows_first_slot(chunk);
    if (index->runaway_quote) {
        uint64_t line =
            first_line + text_count_newlines(text_between(chunk->begin, index->runaway_quote));
        return FAIL(error, "line %" PRIu64 ": a quote is opened and never closed", line);
    }
    thread->batch.batch.first_slot = rows_first_slot(chunk);
    thread->walk =
        (struct walk){.line = first_line, .regular = is_regular(index, csv->rows->name_count)};
    while (thread->walk.field < index->field_count) {
        bool fits = gather_plain_rows(csv, thread) || gather_rows(csv, thread, error);
        if (chunk->last && thread->walk.field == index->field_count && thread->batch.batch.count) {
            warn_of_total(csv, thread);
        }
        /* A bad cell on an earlier line is told first. */
        if (!hand_over(csv, thread_number, error) || !fits) {
            return false;
        }
    }
    return true;
}

static bool parse_chunk(void *data, const struct chunk *chunk, size_t thread_number,
                        struct error *error)
{
    const struct csv *csv = data;
    struct thread *thread = &csv->threads[thread_number];
    if (!thread->index.arena) {
        thread->index =
            (struct delimited){.arena = csv->context->arena, .delimiter = csv->layout->delimiter};
        if (!rows_start_batch(csv->rows, csv->context->arena, &thread->batch)) {
            return FAIL_MEMORY(error);
        }
    }
    if (!delimited_index(&thread->index, chunk->begin, (size_t)(chunk->end - chunk->begin))) {
        return FAIL_MEMORY(error);
    }
    return read_records(csv, chunk, thread_number, error);
}

static bool read_body(struct csv *csv, struct stream *stream, struct error *error)
{
    static const struct chunk_parser parser = {
        .cut = cut_records, .admit = admit_chunk, .parse = parse_chunk};
    csv->layout = csv->rows->layout;
    csv->threads =
        ARENA_NEW(csv->context->arena, struct thread, context_thread_count(csv->context));
    csv->same_as = rows_first_uses(csv->rows, csv->context->arena);
    if (!csv->threads || !csv->same_as) {
        return FAIL_MEMORY(error);
    }
    struct text head;
    if (!stream_peek(stream, csv->layout->body_offset, &head, error)) {
        return false;
    }
    stream_skip(stream, head.size);
    return chunks_parse(csv->context, stream, &parser, csv, error);
}

static bool read_stream(void *data, struct stream *stream, struct error *error)
{
    struct csv *csv = data;
    const char *encoding = config_get(csv->rows->options, &encoding_option)->text;
    if (encoding && !stream_convert_from(stream, encoding, error)) {
        return false;
    }
    return csv->rows->sink ? read_body(csv, stream, error)
                           : csv_read_header(csv->context, csv->rows, stream, error);
}

static bool read_csv(const struct context *context, struct source *source, void *reading,
                     struct error *error)
{
    (void)source;
    struct csv csv = {.context = context, .rows = reading};
    return rows_stream(context, csv.rows, read_stream, &csv, error);
}

/* Any one file, so it is listed last. Stated or not, it leaves JSON and Parquet to their formats:
 * the field speaks for all of a job's inputs, and they may differ. */
static bool recognise_csv(const struct source_probe *probe, bool stated)
{
    return !stated && (!probe->is_collection || probe->path_count == 1);
}

/* Text with a header and commas, semicolons, tabs or bars between fields. */
const struct format csv_format = {
    .name = "csv",
    .kind = DATA_TABLE,
    .recognises = recognise_csv,
    .read = read_csv,
};
