/* Finds the delimiter and the header. The header is the first record, under any of the usual
 * delimiters, that has the most names which the caller expects. Counting fields would not do:
 * titles have commas, and spreadsheets pad them. What stands above it must not look like rows. */
#include <stdio.h>
#include <sys/param.h>

#include "core/base/locale_number.h"
#include "core/base/number.h"
#include "core/formats/tables/csv.h"
#include "core/input/delimited.h"
#include "core/input/lines.h"

enum {
    FIRST_WINDOW_BYTES = 16 << 10,
    LAST_WINDOW_BYTES = 16 << 20,
    TITLE_LINE_LIMIT = 100,
    HINTING_CELLS = 500
};

/* One of the file's first records. */
struct record_summary {
    size_t begin, end;
    size_t width;
    size_t filled;    /* cells that are not blank */
    size_t expected;  /* cells that are expected names */
    size_t numeric;   /* cells that are numbers */
    uint64_t numbers; /* a bit for each of the first cells that is one */
    bool is_comment;
};

/* The first records under one delimiter. */
struct header_guess {
    char delimiter;
    bool has_open_quote;
    size_t count;
    size_t header; /* `count` if every record is blank */
    size_t next;   /* the next record that is not blank, or `count` */
    struct record_summary records[TITLE_LINE_LIMIT + 2]; /* a zeroed one follows the last */
};

struct header_search {
    struct table_reader *reader;
    struct csv_layout *layout;
    struct arena *arena;
    struct text window; /* the file's start, with LF for every line end */
    bool is_whole_file;
    char *copy;
    struct delimited index;
    struct header_guess best;
};

/* Indexes a fresh copy, since taking fields rewrites the text. */
static bool index_window(struct header_search *search, char delimiter, size_t begin, size_t end)
{
    memcpy(search->copy, search->window.data + begin, end - begin);
    memset(search->copy + end - begin, 0, STREAM_PADDING);
    search->index.delimiter = delimiter;
    return delimited_index(&search->index, search->copy, end - begin);
}

/* NumPy's savetxt puts "# " before the header. */
static struct text name_at(struct delimited *index, size_t first, size_t column)
{
    struct text name = delimited_field(index, first + column);
    bool marked = column == 0 && text_starts_with(name, "# ");
    return marked ? text_trim((struct text){name.data + 1, name.size - 1}) : name;
}

static bool is_number(struct text text, char point)
{
    double value;
    text = lines_unquote(text_trim(text));
    return text.size &&
           number_scan(text.data, text.data + text.size, point, &value) == text.data + text.size;
}

static struct record_summary summarise(struct header_search *search, size_t first, size_t width)
{
    struct delimited *index = &search->index;
    struct record_summary record = {
        .is_comment = text_starts_with(lines_unquote(delimited_raw(index, first, 1)), "#")};
    if (index->delimiter == ' ' && width > 1 && text_is(delimited_raw(index, first, 1), "#")) {
        first++;
        width--;
    }
    record.begin = index->starts[first];
    record.end = MIN(index->starts[first + width], search->window.size);
    record.width = width;
    for (size_t column = 0; column < width; column++) {
        struct text cell = name_at(index, first, column);
        bool numeric = is_number(cell, '.') || is_number(cell, ',');
        record.filled += cell.size > 0;
        record.expected += !numeric && name_patterns_match(search->reader->expected, cell);
        record.numeric += numeric;
        record.numbers |= (uint64_t)(numeric && column < 64) << column % 64;
    }
    return record;
}

/* Whether the dataset's `header` is stated to be this. */
static bool header_is(const struct header_search *search, bool stated)
{
    const struct option_value *value = config_get(search->reader->options, &header_option);
    return value->given && (value->number != 0) == stated;
}

/* Without any expected name, titles and comments are told by their shape alone. */
static bool is_likelier_header(const struct record_summary *record,
                               const struct record_summary *earlier)
{
    return record->expected > earlier->expected ||
           (!earlier->expected &&
            (earlier->is_comment || (earlier->filled == 1 && !earlier->numeric &&
                                     record->filled > 1 && !record->numeric)));
}

static bool guess_with(struct header_search *search, char delimiter, struct header_guess *guess)
{
    struct delimited *index = &search->index;
    size_t size =
        search->is_whole_file ? search->window.size : delimited_cut(search->window, delimiter);
    if (!index_window(search, delimiter, 0, size)) {
        return false;
    }
    *guess = (struct header_guess){delimiter, .has_open_quote = index->runaway_quote};
    for (size_t first = 0, width; first < index->field_count && guess->count <= TITLE_LINE_LIMIT;
         first += width) {
        width = delimited_record_width(index, first);
        guess->records[guess->count++] = summarise(search, first, width);
    }
    const struct record_summary *records = guess->records;
    guess->header = guess->next = guess->count;
    for (size_t i = 0; i < guess->count; i++) {
        const struct record_summary *header = &records[guess->header];
        if (!records[i].filled) {
            continue;
        }
        if (!header->filled ||
            (header_is(search, false) ? header->is_comment
                                      : is_likelier_header(&records[i], header))) {
            guess->header = i;
            guess->next = guess->count;
        } else {
            guess->next = MIN(guess->next, i);
        }
    }
    return true;
}

/* The `delimiter` field, else Excel's "sep=;" line, else 0. */
static char stated_delimiter(const struct header_search *search)
{
    const char *stated = search->layout->is_sheet
                             ? ","
                             : config_get(search->reader->options, &delimiter_option)->text;
    if (stated) {
        return (char)(stated[1] ? '\t' : stated[0]);
    }
    const char *line = search->window.data + (search->window.data[0] == '"');
    bool has_line =
        search->window.size > 6 && memcmp(line, "sep=", 4) == 0 && !strchr("\"\r\n", line[4]);
    return (char)(has_line ? line[4] : 0);
}

static const struct record_summary *header_of(const struct header_guess *guess)
{
    return &guess->records[guess->header];
}

/* Of guesses with equally many expected names, the better splits its header as it splits the next
 * record, and then into more fields. */
static int compare_guesses(const struct header_guess *a, const struct header_guess *b)
{
    const struct header_guess *guesses[] = {a, b};
    size_t criteria[2][3];
    for (size_t i = 0; i < 2; i++) {
        const struct record_summary *header = header_of(guesses[i]);
        criteria[i][0] = header->expected;
        criteria[i][1] = !header->expected && header->width > 1 &&
                         guesses[i]->records[guesses[i]->next].width == header->width;
        criteria[i][2] = header->width;
    }
    for (size_t i = 0; i < COUNT_OF(criteria[0]); i++) {
        if (criteria[0][i] != criteria[1][i]) {
            return criteria[0][i] > criteria[1][i] ? 1 : -1;
        }
    }
    return 0;
}

static bool choose_delimiter(struct header_search *search, struct error *error)
{
    const char stated[2] = {stated_delimiter(search)};
    struct header_guess *best = &search->best;
    const char *candidates = stated[0] ? stated : ",;\t|";
    if (!guess_with(search, *candidates, best)) {
        return FAIL_MEMORY(error);
    }
    char tied_delimiter = 0;
    while (*++candidates) {
        struct header_guess guess;
        if (!memchr(search->window.data, *candidates, search->window.size)) {
            continue;
        }
        if (!guess_with(search, *candidates, &guess)) {
            return FAIL_MEMORY(error);
        }
        const struct record_summary *header = header_of(&guess);
        int order = compare_guesses(&guess, best);
        bool is_same_line = header->begin == header_of(best)->begin;
        if (order > 0 && (header->expected > header_of(best)->expected || !header->expected ||
                          header->begin <= header_of(best)->begin)) {
            *best = guess;
            tied_delimiter = 0;
        } else if (!order && is_same_line && header->width > 1 &&
                   (header->expected || header_is(search, false))) {
            tied_delimiter = guess.delimiter;
        }
    }
    return !tied_delimiter ||
           FAIL(error,
                "the first line can be split at \"%c\" or at \"%c\": say which in "
                "\"delimiter\"",
                best->delimiter, tied_delimiter);
}

static bool load_window(struct header_search *search, struct stream *stream, size_t size,
                        struct error *error)
{
    struct text head;
    if (!stream_peek(stream, size, &head, error)) {
        return false;
    }
    char *window = ARENA_NEW(search->arena, char, head.size + STREAM_PADDING);
    search->copy = ARENA_NEW(search->arena, char, head.size + STREAM_PADDING);
    if (!window || !search->copy) {
        return FAIL_MEMORY(error);
    }
    search->is_whole_file = head.size < size;
    memcpy(window, head.data, head.size);
    lines_normalise_ends(window, head.size, search->is_whole_file);
    search->window = (struct text){window, head.size};
    /* Text in UTF-16, like a binary file, has zero bytes among its first few. */
    return !memchr(window, 0, MIN(head.size, 16)) ||
           FAIL(error, "this is not UTF-8 text: if it is a table, name its \"encoding\", such as "
                       "\"UTF-16\", or save it as CSV in UTF-8");
}

/* JSON gets here only if something hides its first bracket. */
static bool looks_like_json(const char *text)
{
    return text_starts_with(text_of(text), "{\"") || strstr(text, "\n{\"") ||
           strstr(text, "\n[{") || strstr(text, "\n[\n");
}

static bool find_header(struct header_search *search, struct stream *stream, struct error *error)
{
    const struct header_guess *best = &search->best;
    for (size_t size = FIRST_WINDOW_BYTES; size <= LAST_WINDOW_BYTES; size *= 4) {
        if (!load_window(search, stream, size, error) || !choose_delimiter(search, error)) {
            return false;
        }
        /* A later record must have been seen, or a title could stand in for a long header. */
        if (search->is_whole_file || (header_of(best)->expected ? best->next < best->count
                                                                : best->count > TITLE_LINE_LIMIT)) {
            break;
        }
    }
    if (!header_of(best)->expected && looks_like_json(search->window.data)) {
        return FAIL(error,
                    "this seems to be JSON, which must be UTF-8 with no other text before it");
    }
    if (!header_of(best)->filled && best->has_open_quote) {
        return FAIL(error, "a quote in the header is never closed");
    }
    return header_of(best)->filled || search->is_whole_file ||
           FAIL_AS(error, ERROR_LIMIT, "there is no header in the first %d lines or %d MiB",
                   TITLE_LINE_LIMIT, LAST_WINDOW_BYTES >> 20);
}

static size_t line_number_at(struct text window, size_t offset)
{
    return 1 + text_count_newlines((struct text){window.data, offset});
}

static struct text line_at(struct text window, size_t begin)
{
    const char *newline = memchr(window.data + begin, '\n', window.size - begin);
    return text_between(window.data + begin, newline ? newline + 1 : window.data + window.size);
}

/* A line above the header may be a row if it is all numbers, if it follows what may be another
 * header, or if it stands right above the header and is shaped like the first row below. */
static bool check_titles(const struct header_search *search, struct error *error)
{
    const struct header_guess *guess = &search->best;
    const struct record_summary *first_row = &guess->records[guess->next];
    const struct record_summary *other_header = NULL;
    for (size_t i = 0; i < guess->header; i++) {
        const struct record_summary *record = &guess->records[i];
        struct text line = text_trim(line_at(search->window, record->begin));
        if (!record->filled || record->is_comment || text_starts_with(line, "```") ||
            text_starts_with(lines_unquote(line), "sep=")) {
            continue;
        }
        bool is_like_row = record->filled >= first_row->filled &&
                           record->numbers == first_row->numbers &&
                           record->width == first_row->width;
        if ((record->numeric == record->filled && (record->filled > 1 || is_like_row)) ||
            (other_header && record->filled == other_header->filled) ||
            (is_like_row && i + 1 == guess->header)) {
            return FAIL(error,
                        "line %zu stands above the header on line %zu but may be a row: %.*s; move "
                        "the header to the top, or remove the line if it is a title",
                        line_number_at(search->window, record->begin),
                        line_number_at(search->window, header_of(guess)->begin), TEXT_ARGS(line));
        }
        if (record->expected > 1 || record->expected == record->filled) {
            other_header = record;
        }
    }
    return true;
}

/* pandas heads an unnamed column with 0, and never writes a float without its fraction. */
static bool is_pandas_header(const struct header_search *search)
{
    const struct header_guess *guess = &search->best;
    bool is_header = guess->next < guess->count &&
                     text_is(text_trim(line_at(search->window, header_of(guess)->begin)), "0");
    for (size_t i = guess->next; is_header && i < guess->count; i++) {
        struct text line = text_trim(line_at(search->window, guess->records[i].begin));
        is_header =
            !line.size || memchr(line.data, '.', line.size) || memchr(line.data, 'e', line.size);
    }
    return is_header;
}

/* Unless the job says, only a file that starts with a lone number has no header. */
static bool decide_if_headerless(struct header_search *search, struct error *error)
{
    struct table_reader *reader = search->reader;
    struct text line = line_at(search->window, header_of(&search->best)->begin);
    const char *point =
        search->layout->is_sheet ? "." : config_get(reader->options, &decimal_option)->text;
    bool is_lone_number = !header_is(search, true) && is_number(line, *(point ? point : "."));
    if (is_lone_number) {
        search->best.records[search->best.header].width = 1;
    }
    reader->lacks_header =
        header_is(search, false) || (is_lone_number && !is_pandas_header(search));
    return point || is_lone_number || !is_number(line, ',') || header_is(search, true) ||
           header_is(search, false) ||
           FAIL(
               error,
               "the first line, %.*s, is no header: add one, set \"header\", or set \"decimal\" to "
               "\",\" if each line is one number",
               TEXT_ARGS(text_trim(line)));
}

/* Such as the dashes that a database's client or Markdown puts under a header. */
static bool is_rule(struct text line)
{
    return memmem(line.data, line.size, "---", 3) &&
           strspn(line.data, "-+:|,; \t\r\n") >= line.size;
}

static bool add_names(struct header_search *search, struct error *error)
{
    struct table_reader *reader = search->reader;
    struct csv_layout *layout = search->layout;
    const struct record_summary *header = header_of(&search->best);
    if (!index_window(search, layout->delimiter, header->begin, header->end)) {
        return FAIL_MEMORY(error);
    }
    for (size_t column = 0; column < header->width; column++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", column + 1);
        struct text name =
            reader->lacks_header ? text_of(number) : name_at(&search->index, 0, column);
        if (!table_reader_add_name(reader, name, error)) {
            return false;
        }
        layout->least_width = name.size ? column + 1 : layout->least_width;
    }
    struct text next = line_at(search->window, header->end);
    layout->body_offset = !header->filled        ? search->window.size
                          : reader->lacks_header ? header->begin
                                                 : header->end + (is_rule(next) ? next.size : 0);
    layout->first_line = line_number_at(search->window, layout->body_offset);
    return true;
}

/* One column has no delimiter, but a comma must not pass unnoticed unless it is a decimal mark. */
static char delimiter_of_one_column(struct text window, size_t body_offset)
{
    const char *comma = memchr(window.data + body_offset, ',', window.size - body_offset);
    if (!comma) {
        return ',';
    }
    const char *newline = memrchr(window.data, '\n', (size_t)(comma - window.data));
    size_t begin = newline ? (size_t)(newline - window.data) + 1 : 0;
    return is_number(line_at(window, begin), ',') ? ';' : ',';
}

/* Columns that the job does not read may still show how the file writes its numbers. A point counts
 * only between commas, since elsewhere it may be that of a version beside decimal commas. */
static bool find_decimal_hint(struct header_search *search)
{
    const struct csv_layout *layout = search->layout;
    struct delimited *index = &search->index;
    if (!index_window(search, layout->delimiter, layout->body_offset, search->window.size)) {
        return false;
    }
    bool has_comma = false;
    bool has_point = false;
    for (size_t field = 0;
         field + !search->is_whole_file < index->field_count && field < HINTING_CELLS; field++) {
        struct text cell = delimited_field(index, field);
        double value;
        bool with_point = locale_number_parse(cell, '.', &value);
        bool with_comma = locale_number_parse(cell, ',', &value);
        has_point |= with_point && !with_comma && layout->delimiter == ',';
        has_comma |= with_comma && !with_point;
    }
    search->reader->decimal_hint = layout->is_sheet           ? HINT_OWN_NUMBERS
                                   : has_comma                ? HINT_COMMA
                                   : layout->delimiter == ';' ? HINT_SEMICOLONS
                                   : has_point                ? HINT_POINT
                                                              : HINT_NONE;
    return true;
}

static bool read_header(void *data, struct stream *stream, struct error *error)
{
    struct header_search *search = data;
    struct csv_layout *layout = search->layout;
    if (!csv_decode(search->reader, stream, error) || !find_header(search, stream, error) ||
        !check_titles(search, error) || !decide_if_headerless(search, error)) {
        return false;
    }
    layout->delimiter = search->best.delimiter;
    if (!add_names(search, error)) {
        return false;
    }
    if (search->reader->name_count == 1 && !stated_delimiter(search)) {
        layout->delimiter = delimiter_of_one_column(search->window, layout->body_offset);
    }
    return find_decimal_hint(search) || FAIL_MEMORY(error);
}

bool csv_read_header(const struct context *context, struct table_reader *reader,
                     struct error *error)
{
    struct arena *scratch = arena_scratch(context->arena);
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct header_search search = {reader, reader->layout, scratch, .index.arena = scratch};
    bool read = source_peek(context, search.layout->text, read_header, &search, error);
    arena_destroy(scratch);
    return read;
}
