/* The rows of delimited text: CSV, TSV and their kin. Every record is a row, a blank line, an exact
 * repeat of the header, or an error. */
#include "core/formats/tables/csv.h"

#include <inttypes.h>
#include <sys/param.h>

#include "core/base/number.h"
#include "core/input/chunks.h"
#include "core/input/delimited.h"
#include "core/input/lines.h"

enum {
    BYTE_PAIRS = 1 << 14 /* of ASCII bytes */
};

struct csv_thread {
    struct delimited index;
    struct text_batch batch;
    uint32_t firsts[BATCH_ROW_LIMIT]; /* the first field of each row of the batch */

    /* Progress through a chunk. */
    size_t field;
    uint64_t line; /* of the next record, but for the quoted line breaks not yet counted */
    size_t breaks_counted;
    bool is_regular; /* every record has the header's width */
    bool has_rows;
    bool last_row_says_total;
};

struct csv_body {
    const struct context *context;
    struct table_reader *reader;
    const struct csv_layout *layout;
    struct csv_thread *threads;
    size_t *first_uses;
    uint64_t line_offset; /* the stream does not count the header's lone CRs as lines */
    bool can_repeat_header;
    /* A bit for the first two bytes of each record that may be blank or a header. */
    uint64_t unusual_starts[BYTE_PAIRS / 64];
};

static inline size_t pair_of(char first, char second)
{
    return (size_t)(first & 0x7f) << 7 | (second & 0x7f);
}

static void mark_start(struct csv_body *csv, int first, int second)
{
    size_t pair = pair_of((char)first, (char)second);
    csv->unusual_starts[pair / 64] |= UINT64_C(1) << pair % 64;
}

static void mark_unusual_starts(struct csv_body *csv)
{
    for (int first = 0; first < 0x80; first++) {
        if (first <= '"' || first == csv->layout->delimiter || first == '`') {
            memset(&csv->unusual_starts[2 * (size_t)first], 0xff, 2 * sizeof(uint64_t));
        }
    }
    mark_start(csv, 0xef, 0xbb); /* a byte-order mark */
    mark_start(csv, 0xc2, 0xa0); /* a no-break space */
    for (size_t i = 0; !csv->reader->lacks_header && i < csv->reader->name_count; i++) {
        struct text name = csv->reader->names[i];
        if (!name.size || number_parse(name.data, name.size, &(double){0})) {
            continue;
        }
        csv->can_repeat_header = true;
        for (int cases = 0; cases < (name.size > 1 ? 4 : 0x80); cases++) {
            mark_start(csv, name.data[0] ^ (name.size > 1 ? (cases & 1) << 5 : 0),
                       name.size > 1 ? name.data[1] ^ (cases & 2) << 4 : cases);
        }
    }
}

/* A cheap test that is true of nearly every row. */
static inline bool is_plainly_row(const struct csv_body *csv, const char *record)
{
    record += record[0] == '"';
    size_t pair = pair_of(record[0], record[1]);
    return !(csv->unusual_starts[pair / 64] >> pair % 64 & 1);
}

static size_t cut_records(void *data, struct text bytes)
{
    const struct csv_body *csv = data;
    size_t size = delimited_cut(bytes, csv->layout->delimiter);
    /* A quote left open hides every record's end: let the parse say where it is. */
    bool runaway =
        !size && bytes.size >= CHUNK_RECORD_LIMIT / 2 && memchr(bytes.data, '\n', bytes.size);
    return runaway ? bytes.size : size;
}

/* A field without its quotes, which leaves the text as it is. */
static struct text peek_field(const struct delimited *index, size_t field)
{
    struct text raw = text_trim(delimited_raw(index, field, 1));
    if (text_starts_with(raw, "\xef\xbb\xbf")) {
        raw = (struct text){raw.data + 3, raw.size - 3};
    }
    return text_trim(lines_unquote(raw));
}

static bool are_blank(const struct delimited *index, size_t first, size_t count)
{
    while (count && !peek_field(index, first + count - 1).size) {
        count--;
    }
    return !count;
}

static bool repeats_header(const struct csv_body *csv, const struct delimited *index, size_t first,
                           size_t width)
{
    bool same = csv->can_repeat_header && width == csv->reader->name_count;
    for (size_t i = 0; same && i < width; i++) {
        same = text_equal_any_case(peek_field(index, first + i), csv->reader->names[i]);
    }
    return same;
}

/* Whether the record holds two different names that the header has and the caller expects. */
static bool is_other_header(const struct csv_body *csv, const struct delimited *index, size_t first,
                            size_t width)
{
    const struct table_reader *reader = csv->reader;
    size_t expected = 0;
    struct text found = {0};
    for (size_t i = 0; csv->can_repeat_header && i < width && expected < 2; i++) {
        struct text cell = peek_field(index, first + i);
        if (!cell.size || text_equal_any_case(cell, found) || ascii_is_digit(cell.data[0]) ||
            !name_patterns_match(reader->expected, cell)) {
            continue;
        }
        for (size_t column = 0; column < reader->name_count; column++) {
            if (text_equal_any_case(cell, reader->names[column])) {
                expected++;
                found = cell;
                break;
            }
        }
    }
    return expected >= 2;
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

/* Looks closely at a record whose width or start is unusual. */
static bool classify_record(const struct csv_body *csv, const struct delimited *index, size_t first,
                            uint64_t line, bool *is_row, struct error *error)
{
    size_t columns = csv->reader->name_count;
    size_t width = delimited_record_width(index, first);
    struct text record = text_trim(delimited_raw(index, first, width));
    *is_row = false;
    /* In a table of one column, "" is how writers tell an empty cell from a blank line. */
    if (!peek_field(index, first).size && are_blank(index, first, width) &&
        !(columns == 1 && text_is(record, "\"\""))) {
        csv->reader->skipped_blank_lines = true;
        return true;
    }
    /* DOS's end-of-file mark, or the fence that closes a table pasted from Markdown. */
    if (text_is(record, "\x1a") || text_is(record, "```")) {
        return true;
    }
    if (repeats_header(csv, index, first, width)) {
        context_warn(csv->context, WARNING_REPEATED_HEADER,
                     "%s: the header is repeated among the rows, as when files are joined end to "
                     "end; the repeats are not rows",
                     source_name(csv->layout->text));
        return true;
    }
    if (is_other_header(csv, index, first, width)) {
        return FAIL(error,
                    "line %" PRIu64 " is a second header with other columns or another order: "
                    "%.*s; give the files as a folder of parts, whose columns are matched by name",
                    line, TEXT_ARGS(record));
    }
    /* A sheet's cells cannot slip sideways, so notes beside its table do no harm. */
    *is_row = width > columns
                  ? csv->layout->is_sheet || are_blank(index, first + columns, width - columns)
                  : width >= csv->layout->least_width;
    return *is_row ||
           FAIL(error, "line %" PRIu64 " has %zu field%s, but the %s has %zu%s: %.*s", line, width,
                width == 1 ? "" : "s", csv->reader->lacks_header ? "first line" : "header", columns,
                explain_width(record, width, columns), TEXT_ARGS(record));
}

static bool undo_sheet_marks(struct csv_thread *thread, struct text *cells, struct text name,
                             struct error *error)
{
    for (size_t row = 0; row < thread->batch.batch.count; row++) {
        char *cell = thread->index.text + (cells[row].data - thread->index.text);
        if (cells[row].size && cell[0] == SHEET_BAD_CELL) {
            return FAIL(error, "column \"%.*s\", line %" PRIu64 ": the cell is %.*s",
                        TEXT_ARGS(name), thread->batch.lines[row],
                        (int)MIN(cells[row].size - 1, 160), cell + 1);
        }
        for (size_t i = 0; i < cells[row].size; i++) {
            cell[i] = (char)(cell[i] == SHEET_LINE_BREAK ? '\n' : cell[i]);
        }
        cells[row] = text_trim(cells[row]);
    }
    return true;
}

static bool hand_over(const struct csv_body *csv, size_t thread_number, struct error *error)
{
    struct csv_thread *thread = &csv->threads[thread_number];
    const struct row_sink *sink = csv->reader->sink;
    for (size_t column = 0; column < sink->column_count; column++) {
        size_t index = sink->columns[column].index;
        if (csv->first_uses[index] != column) {
            thread->batch.columns[column] = thread->batch.columns[csv->first_uses[index]];
            continue;
        }
        struct text *texts = thread->batch.texts + column * thread->batch.capacity;
        delimited_column(&thread->index, thread->firsts, thread->batch.batch.count, index, texts);
        if (csv->layout->has_sheet_marks &&
            !undo_sheet_marks(thread, texts, csv->reader->names[index], error)) {
            return false;
        }
    }
    return text_batch_hand_over(&thread->batch, sink, thread_number, error);
}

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

/* Gathers a whole batch at once, if each of its records is one line and plainly a row. */
static bool gather_plain_rows(const struct csv_body *csv, struct csv_thread *thread)
{
    const struct delimited index = thread->index;
    const size_t columns = csv->reader->name_count;
    const uint64_t line = thread->line;
    if (!thread->is_regular || index.break_count) {
        return false;
    }
    size_t count = MIN((index.field_count - thread->field) / columns, thread->batch.capacity);
    uint64_t *lines = thread->batch.lines;
    for (size_t row = 0, field = thread->field; row < count; row++, field += columns) {
        if (!is_plainly_row(csv, index.text + index.starts[field])) {
            return false;
        }
        thread->firsts[row] = (uint32_t)field;
        lines[row] = line + row;
    }
    thread->field += count * columns;
    thread->line += count;
    thread->batch.batch.count = count;
    return true;
}

/* Gathers the rows among the next records, until the batch is full. */
static bool gather_rows(const struct csv_body *csv, struct csv_thread *thread, struct error *error)
{
    const struct delimited *index = &thread->index;
    const size_t columns = csv->reader->name_count;
    size_t count = 0;
    while (thread->field < index->field_count && count < thread->batch.capacity) {
        size_t first = thread->field;
        size_t width = thread->is_regular ? columns : delimited_record_width(index, first);
        while (thread->breaks_counted < index->break_count &&
               index->breaks[thread->breaks_counted] < index->starts[first]) {
            thread->breaks_counted++;
            thread->line++;
        }
        bool is_row = width == columns && is_plainly_row(csv, index->text + index->starts[first]);
        if (!is_row && !classify_record(csv, index, first, thread->line, &is_row, error)) {
            return false;
        }
        thread->firsts[count] = (uint32_t)first;
        thread->batch.lines[count] = thread->line++;
        count += is_row;
        thread->field += width;
    }
    thread->batch.batch.count = count;
    return true;
}

static bool says_total(const struct delimited *index, size_t first)
{
    static const char *const words[] = {"total", "totals", "grand total", "sum",     "all",
                                        "mean",  "avg",    "average",     "overall", "gesamt"};
    while (!peek_field(index, first).size && !delimited_ends_record(index, first)) {
        first++;
    }
    struct text cell = peek_field(index, first);
    cell.size -= text_ends_with_any_case(cell, ":");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_any_case(cell, text_of(words[i]))) {
            return true;
        }
    }
    return false;
}

static bool parse_chunk(void *data, const struct chunk *chunk, size_t thread_number,
                        struct error *error)
{
    const struct csv_body *csv = data;
    struct csv_thread *thread = &csv->threads[thread_number];
    struct delimited *index = &thread->index;
    struct arena *arena = csv->context->arena;
    if (!index->arena) {
        *index = (struct delimited){.arena = arena, .delimiter = csv->layout->delimiter};
        if (!text_batch_start(&thread->batch, arena, csv->reader, true)) {
            return FAIL_MEMORY(error);
        }
        thread->batch.batch.input = source_name(csv->layout->text);
    }
    if (!delimited_index(index, chunk->begin, (size_t)(chunk->end - chunk->begin))) {
        return FAIL_MEMORY(error);
    }
    thread->line = chunk->position.line + csv->line_offset;
    if (index->runaway_quote) {
        return FAIL(error, "line %" PRIu64 ": a quote is opened and never closed",
                    thread->line +
                        text_count_newlines(text_between(chunk->begin, index->runaway_quote)));
    }
    thread->field = thread->breaks_counted = 0;
    thread->has_rows = false;
    thread->is_regular = is_regular(index, csv->reader->name_count);
    while (thread->field < index->field_count) {
        if (!gather_plain_rows(csv, thread) && !gather_rows(csv, thread, error)) {
            return false;
        }
        size_t count = thread->batch.batch.count;
        if (count) {
            thread->has_rows = true;
            thread->last_row_says_total = says_total(index, thread->firsts[count - 1]);
        }
        if (!hand_over(csv, thread_number, error)) {
            return false;
        }
    }
    return true;
}

static bool append_chunk(void *data, size_t thread, struct error *error)
{
    const struct csv_body *csv = data;
    if (csv->threads[thread].has_rows) {
        csv->reader->last_row_says_total = csv->threads[thread].last_row_says_total;
    }
    return csv->reader->sink->append(csv->reader->sink->data, thread, error);
}

bool csv_decode(const struct table_reader *reader, struct stream *stream, struct error *error)
{
    const char *encoding = config_get(reader->options, &encoding_option)->text;
    return !encoding || ((const struct csv_layout *)reader->layout)->is_sheet ||
           stream_convert_from(stream, encoding, error);
}

static bool read_body(void *data, struct stream *stream, struct error *error)
{
    static const struct chunk_parser parser = {
        .cut = cut_records, .parse = parse_chunk, .append = append_chunk};
    struct csv_body *csv = data;
    struct text head;
    if (!csv_decode(csv->reader, stream, error) ||
        !stream_peek(stream, csv->layout->body_offset, &head, error)) {
        return false;
    }
    stream_skip(stream, head.size);
    csv->line_offset = csv->layout->first_line - stream_position(stream).line;
    return chunks_parse(csv->context, stream, &parser, csv, error);
}

bool csv_read_rows(const struct context *context, struct table_reader *reader, struct error *error)
{
    struct csv_body csv = {
        context, reader, reader->layout,
        ARENA_NEW(context->arena, struct csv_thread, context_thread_count(context)),
        .first_uses = table_reader_first_uses(reader, context->arena)};
    if (!csv.threads || !csv.first_uses) {
        return FAIL_MEMORY(error);
    }
    mark_unusual_starts(&csv);
    return source_read(context, csv.layout->text, read_body, &csv, error);
}

static bool read_csv(const struct context *context, struct source *source, void *data,
                     struct error *error)
{
    struct table_reader *reader = data;
    if (reader->sink) {
        return csv_read_rows(context, reader, error);
    }
    struct csv_layout *layout = reader->layout = ARENA_NEW(context->arena, struct csv_layout, 1);
    if (!layout) {
        return FAIL_MEMORY(error);
    }
    layout->text = source;
    return csv_read_header(context, reader, error);
}

/* It takes whatever is left, so it is listed last. Stated or not, it leaves JSON and Parquet to
 * their formats: the field speaks for all of a job's inputs, and they may differ. */
static bool recognise_csv(const struct source_probe *probe, bool stated)
{
    (void)probe;
    return !stated;
}

/* Text with a header and commas, semicolons, tabs or bars between fields. */
const struct format csv_format = {
    .name = "csv",
    .kind = DATA_TABLE,
    .recognises = recognise_csv,
    .read = read_csv,
};
