/* The header is the record, under any of the usual delimiters, that has the most names which the
 * caller looks for. Counting fields would not do: titles have commas, and spreadsheets pad them. */
#include "core/formats/tables/csv_header.h"

#include <sys/param.h>

#include "core/base/locale_number.h"
#include "core/base/number.h"
#include "core/input/delimited.h"
#include "core/input/lines.h"

enum {
    FIRST_WINDOW_BYTES = 16 << 10,
    LAST_WINDOW_BYTES = 16 << 20,
    TITLE_ROW_LIMIT = 100,
    HINTING_CELLS = 500
};

/* One reading of the window. */
struct guess {
    char delimiter;
    size_t known; /* names that the caller looks for */
    size_t records_seen;
    size_t begin, end; /* of the header; `end` is 0 if every record is blank */
    size_t width;
    bool followed; /* by a record that is not blank */
    bool runaway;
};

struct search {
    const struct rows *rows;
    struct arena *arena;
    struct text window; /* with LF for every line end */
    bool whole_file;
    char *copy;
    struct delimited index;
};

/* On a fresh copy, since taking fields rewrites the text. */
static bool index_window(struct search *search, char delimiter, size_t begin, size_t end)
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

static bool guess_with(struct search *search, char delimiter, struct guess *guess)
{
    struct delimited *index = &search->index;
    size_t size =
        search->whole_file ? search->window.size : delimited_cut(search->window, delimiter);
    if (!index_window(search, delimiter, 0, size)) {
        return false;
    }
    *guess = (struct guess){.delimiter = delimiter, .runaway = index->runaway_quote};
    for (size_t first = 0; first < index->field_count && guess->records_seen <= TITLE_ROW_LIMIT;
         guess->records_seen++) {
        size_t width = delimited_record_width(index, first);
        size_t known = 0;
        if (delimiter == ' ' && width > 1 && text_is(delimited_raw(index, first, 1), "#")) {
            first++;
            width--;
        }
        bool blank = true;
        for (size_t column = 0; column < width; column++) {
            struct text name = name_at(index, first, column);
            blank &= name.size == 0;
            known += name.size && search->rows->knows(search->rows->user_data, name);
        }
        guess->followed |= !blank;
        if (!blank && (!guess->end || known > guess->known)) {
            guess->known = known;
            guess->width = width;
            guess->followed = false;
            guess->begin = index->starts[first];
            guess->end = MIN(index->starts[first + width], size);
        }
        first += width;
    }
    return true;
}

/* The `delimiter` field, else Excel's "sep=;" line, else 0. */
static char stated_delimiter(const struct search *search)
{
    const char *stated = config_get(search->rows->options, &delimiter_option)->text;
    if (stated) {
        return (char)(stated[1] ? '\t' : stated[0]);
    }
    const char *line = search->window.data + (search->window.data[0] == '"');
    bool has_line =
        search->window.size > 6 && memcmp(line, "sep=", 4) == 0 && !strchr("\"\r\n", line[4]);
    return (char)(has_line ? line[4] : 0);
}

static bool is_better(const struct guess *guess, const struct guess *than)
{
    if (guess->known != than->known) {
        return guess->known > than->known;
    }
    return guess->end &&
           (!than->end || (guess->begin <= than->begin && guess->width > than->width));
}

static bool choose_guess(struct search *search, struct guess *best, struct error *error)
{
    const char stated[2] = {stated_delimiter(search)};
    const char *candidates = stated[0] ? stated : ",;\t|";
    if (!guess_with(search, *candidates, best)) {
        return FAIL_MEMORY(error);
    }
    char rival = 0;
    for (candidates++; *candidates; candidates++) {
        struct guess guess;
        if (!guess_with(search, *candidates, &guess)) {
            return FAIL_MEMORY(error);
        }
        if (is_better(&guess, best)) {
            *best = guess;
            rival = 0;
        } else if (guess.known && guess.width > 1 && guess.begin == best->begin &&
                   !is_better(best, &guess)) {
            rival = guess.delimiter;
        }
    }
    return !rival || FAIL(error,
                          "the header can be split at \"%c\" or at \"%c\": say which in "
                          "\"delimiter\"",
                          best->delimiter, rival);
}

static bool load_window(struct search *search, struct stream *stream, size_t size,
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
    search->whole_file = head.size < size;
    memcpy(window, head.data, head.size);
    lines_mend_ends(window, head.size, search->whole_file);
    search->window = (struct text){window, head.size};
    return true;
}

/* Text in UTF-16, like a binary file, has zero bytes among its first few. */
static bool check_text(struct text window, struct error *error)
{
    return !memchr(window.data, 0, MIN(window.size, 16)) ||
           FAIL(error, "this is not UTF-8 text: if it is a table, name its \"encoding\", such as "
                       "\"UTF-16\", or save it as CSV in UTF-8");
}

/* For text without any known name. JSON gets here only if something hides its first bracket. */
static bool check_not_json(struct text window, struct error *error)
{
    const char *text = window.data;
    bool is_json = text_starts_with(window, "{\"") || strstr(text, "\n{\"") ||
                   strstr(text, "\n[{") || strstr(text, "\n[\n");
    return !is_json ||
           FAIL(error, "this seems to be JSON, which must be UTF-8 with no other text before it");
}

static bool find_header(struct search *search, struct stream *stream, struct guess *best,
                        struct error *error)
{
    for (size_t size = FIRST_WINDOW_BYTES; size <= LAST_WINDOW_BYTES; size *= 4) {
        if (!load_window(search, stream, size, error) || !check_text(search->window, error) ||
            !choose_guess(search, best, error)) {
            return false;
        }
        /* A later record must have been seen, or a title could stand in for a long header. */
        bool settled = best->known ? best->followed : best->records_seen > TITLE_ROW_LIMIT;
        if (search->whole_file || settled) {
            break;
        }
    }
    if (!best->known && !check_not_json(search->window, error)) {
        return false;
    }
    if (!best->end && best->runaway) {
        return FAIL(error, "a quote in the header is never closed");
    }
    return best->end || search->whole_file ||
           FAIL_AS(error, ERROR_LIMIT, "there is no header in the first %d lines or %d MiB",
                   TITLE_ROW_LIMIT, LAST_WINDOW_BYTES >> 20);
}

static struct text line_at(struct text window, size_t begin)
{
    const char *newline = memchr(window.data + begin, '\n', window.size - begin);
    return text_between(window.data + begin, newline ? newline + 1 : window.data + window.size);
}

static bool is_number(struct text text, char point)
{
    double value;
    text = lines_unquote(text_trim(text));
    return text.size &&
           number_scan(text.data, text.data + text.size, point, &value) == text.data + text.size;
}

/* Such as the dashes that a database's client or Markdown puts under a header. */
static bool is_rule(struct text line)
{
    return memmem(line.data, line.size, "---", 3) &&
           strspn(line.data, "-+:|,; \t\r\n") >= line.size;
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

static bool copy_names(struct search *search, const struct guess *guess, struct arena *arena,
                       struct rows *rows, struct csv_layout *layout)
{
    struct text *names = ARENA_NEW(arena, struct text, guess->width);
    if (!names || !index_window(search, guess->delimiter, guess->begin, guess->end)) {
        return false;
    }
    layout->header = text_copy(arena, text_trim(delimited_raw(&search->index, 0, guess->width)));
    for (size_t column = 0; column < guess->width; column++) {
        names[column] = text_copy(arena, name_at(&search->index, 0, column));
        if (!names[column].data) {
            return false;
        }
        layout->least_width = names[column].size ? column + 1 : layout->least_width;
    }
    rows->names = names;
    rows->name_count = guess->width;
    return layout->header.data;
}

static bool name_lone_column(struct arena *arena, struct rows *rows)
{
    struct text *name = ARENA_NEW(arena, struct text, 1);
    if (name) {
        *name = text_of(rows->lone_column);
        rows->names = name;
        rows->name_count = 1;
    }
    return name;
}

/* Columns that the job does not read may still show how the file writes its numbers. A point counts
 * only between commas, since elsewhere it may be that of a version beside decimal commas. */
static bool hint_at_point(struct search *search, const struct csv_layout *layout, struct rows *rows)
{
    struct delimited *index = &search->index;
    if (!index_window(search, layout->delimiter, layout->body_offset, search->window.size)) {
        return false;
    }
    bool has_comma = layout->delimiter == ';';
    bool has_point = false;
    for (size_t field = 0;
         field + !search->whole_file < index->field_count && field < HINTING_CELLS; field++) {
        struct text cell = delimited_field(index, field);
        double value;
        bool with_point = locale_number_parse(cell, '.', &value);
        bool with_comma = locale_number_parse(cell, ',', &value);
        has_point |= with_point && !with_comma && layout->delimiter == ',';
        has_comma |= with_comma && !with_point;
    }
    rows->point_hint = has_comma ? HINT_COMMA : has_point ? HINT_POINT : HINT_NONE;
    return true;
}

/* Then there is no header. */
static bool starts_with_number(const struct search *search, const struct guess *guess, char point)
{
    return !guess->known && search->rows->lone_column &&
           is_number(line_at(search->window, guess->begin), point);
}

static bool check_first_line(const struct search *search, const struct guess *guess,
                             struct error *error)
{
    return config_get(search->rows->options, &decimal_option)->text ||
           starts_with_number(search, guess, '.') || !starts_with_number(search, guess, ',') ||
           FAIL(error,
                "the first line, %.*s, is no header: add one, or set \"decimal\" to \",\" if each "
                "line is one number",
                TEXT_ARGS(text_trim(line_at(search->window, guess->begin))));
}

static bool lay_out(struct search *search, const struct guess *guess, struct arena *arena,
                    struct rows *rows)
{
    struct csv_layout *layout = rows->layout = ARENA_NEW(arena, struct csv_layout, 1);
    if (!layout) {
        return false;
    }
    struct text window = search->window;
    *layout = (struct csv_layout){guess->delimiter, guess->end, 1, TEXT("")};
    bool comma = config_choice(rows->options, &decimal_option) == 1;
    if (starts_with_number(search, guess, comma ? ',' : '.')) {
        layout->body_offset = guess->begin;
        if (!name_lone_column(arena, rows)) {
            return false;
        }
    } else if (guess->end) {
        if (!copy_names(search, guess, arena, rows, layout)) {
            return false;
        }
        struct text next = line_at(window, guess->end);
        layout->body_offset += is_rule(next) ? next.size : 0;
    }
    if (rows->name_count == 1 && !stated_delimiter(search)) {
        layout->delimiter = delimiter_of_one_column(window, layout->body_offset);
    }
    rows->first_line = 1 + text_count_newlines((struct text){window.data, layout->body_offset});
    return hint_at_point(search, layout, rows);
}

bool csv_read_header(const struct context *context, struct rows *rows, struct stream *stream,
                     struct error *error)
{
    struct arena *scratch = arena_scratch(context->arena);
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct search search = {.rows = rows, .arena = scratch, .index = {.arena = scratch}};
    struct guess guess;
    bool read = find_header(&search, stream, &guess, error) &&
                check_first_line(&search, &guess, error) &&
                (lay_out(&search, &guess, context->arena, rows) || FAIL_MEMORY(error));
    arena_destroy(scratch);
    return read;
}
