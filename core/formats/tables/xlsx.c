/* Excel workbooks (ECMA-376): a zip of XML files, read through libarchive and expat. The chosen
 * sheet is written out as CSV text, one line for each of its rows, and then read as such. */
#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/base/buffer.h"
#include "core/base/name_list.h"
#include "core/base/number.h"
#include "core/base/timestamp.h"
#include "core/formats/tables/csv.h"
#include "core/input/ref.h"

enum {
    XML_BLOCK_BYTES = 64 << 10,
    XML_TOKEN_LIMIT = 1 << 20, /* expat buffers a whole tag, outside the job's budget */
    XML_DEPTH_LIMIT = 256,
    SHEET_ROW_LIMIT = 1 << 20,
    SHEET_COLUMN_LIMIT = 1 << 14,
    SHEET_LIMIT = 10000,
    FORMAT_ID_LIMIT = 1 << 16
};

/* What a cell's number format makes of its number. */
enum number_style {
    STYLE_NUMBER,
    STYLE_DATE,
    STYLE_CLOCK /* a time of day or a duration */
};

struct sheet {
    struct text name;
    struct text relation;
};

struct workbook {
    struct arena *arena;
    XML_Parser parser;
    struct error *error;
    bool failed;
    size_t depth;
    XML_Index last_event;
    void (*start)(struct workbook *book, struct text element, const char **attributes);
    void (*end)(struct workbook *book, struct text element);
    struct buffer value; /* the text of the current string or cell */
    bool in_value, in_phonetic, in_cell_styles;

    struct sheet *sheets;
    size_t sheet_count, sheet_capacity;
    struct intern relations;
    struct text *targets; /* the file name of each relation */
    size_t target_capacity;
    struct text *strings;
    size_t string_count, string_capacity;
    unsigned char *custom_styles; /* by format id: an enum number_style plus one, or 0 */
    unsigned char *styles;        /* by a cell's style index */
    size_t style_count, style_capacity;
    bool counts_from_1904;

    const char *wanted_sheet;
    const struct sheet *sheet;  /* that is being read */
    const struct sheet *chosen; /* that has rows */
    struct buffer csv;
    bool has_marks;       /* the CSV holds SHEET_LINE_BREAK or SHEET_BAD_CELL */
    size_t row, column;   /* of the current cell, from 1 */
    size_t lines_written; /* to the CSV */
    size_t commas;        /* written on the current line */
    size_t width;         /* the most columns of any row so far */
    char type;            /* the first letter of the cell's `t`, or 'S' for "str" */
    size_t style;
    bool has_formula, has_value;
};

/* Stops the parser unless the check holds. Only the first failure sets the error. */
#define REQUIRE(book, check) stop_unless((book), (book)->failed || (check))

static void stop_unless(struct workbook *book, bool goes_on)
{
    if (!goes_on) {
        book->failed = true;
        XML_StopParser(book->parser, XML_FALSE);
    }
}

/* Some writers give every name a namespace prefix. */
static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(local_name(attributes[0]), name) == 0) {
            return attributes[1];
        }
    }
    return "";
}

static struct text keep(struct workbook *book, struct text text)
{
    text = text_copy(book->arena, text);
    REQUIRE(book, text.data || FAIL_MEMORY(book->error));
    return text.data ? text : TEXT("");
}

#define ROOM_FOR(book, items, capacity, needed)                                                    \
    (ARRAY_RESERVE((book)->arena, items, capacity, needed) ||                                      \
     (REQUIRE(book, FAIL_MEMORY((book)->error)), false))

static enum number_style style_of_code(const char *code)
{
    enum number_style style = STYLE_NUMBER;
    for (const char *at = code; *at; at++) {
        if (*at == '"' || (*at == '[' && !strchr("hms", ascii_lower(at[1])))) {
            at = strchrnul(at + 1, *at == '"' ? '"' : ']');
            at -= !*at;
        } else if (strchr("\\_*", *at) && at[1]) {
            at++;
        } else if (strchr("dy", ascii_lower(*at))) {
            return STYLE_DATE;
        } else if (strchr("hms", ascii_lower(*at))) {
            style = STYLE_CLOCK;
        }
    }
    return style;
}

static enum number_style style_of_format(const struct workbook *book, size_t id)
{
    if (id < FORMAT_ID_LIMIT && book->custom_styles[id]) {
        return book->custom_styles[id] - 1;
    }
    if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47)) {
        return STYLE_CLOCK;
    }
    bool is_date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return is_date ? STYLE_DATE : STYLE_NUMBER;
}

/* For the workbook, its relations, its styles and its shared strings. */
static void start_in_metadata(struct workbook *book, struct text element, const char **attributes)
{
    if (text_is(element, "si")) {
        book->value.size = 0;
    } else if (text_is(element, "sheet") && book->sheet_count < SHEET_LIMIT &&
               ROOM_FOR(book, book->sheets, book->sheet_capacity, book->sheet_count + 1)) {
        book->sheets[book->sheet_count++] =
            (struct sheet){keep(book, text_of(attribute(attributes, "name"))),
                           keep(book, text_of(attribute(attributes, "id")))};
    } else if (text_is(element, "Relationship") &&
               ROOM_FOR(book, book->targets, book->target_capacity, book->relations.count + 1)) {
        uint32_t index = intern_add(&book->relations, text_of(attribute(attributes, "Id")));
        REQUIRE(book, index != INTERN_NONE || FAIL_MEMORY(book->error));
        if (index != INTERN_NONE) {
            book->targets[index] =
                text_file_name(keep(book, text_of(attribute(attributes, "Target"))));
        }
    } else if (text_is(element, "workbookPr")) {
        char first = *attribute(attributes, "date1904");
        book->counts_from_1904 |= first == '1' || first == 't';
    } else if (text_is(element, "numFmt") && !book->style_count) {
        size_t id = strtoul(attribute(attributes, "numFmtId"), NULL, 10) % FORMAT_ID_LIMIT;
        book->custom_styles[id] =
            (unsigned char)(1 + style_of_code(attribute(attributes, "formatCode")));
    } else if (text_is(element, "cellXfs")) {
        book->in_cell_styles = true;
    } else if (text_is(element, "xf") && book->in_cell_styles &&
               ROOM_FOR(book, book->styles, book->style_capacity, book->style_count + 1)) {
        book->styles[book->style_count++] = (unsigned char)style_of_format(
            book, strtoul(attribute(attributes, "numFmtId"), NULL, 10));
    }
}

static void end_in_metadata(struct workbook *book, struct text element)
{
    if (text_is(element, "cellXfs")) {
        book->in_cell_styles = false;
    } else if (text_is(element, "si") &&
               ROOM_FOR(book, book->strings, book->string_capacity, book->string_count + 1)) {
        book->strings[book->string_count++] = keep(book, buffer_text(&book->value));
    }
}

static void start_cell(struct workbook *book, const char **attributes)
{
    size_t column = 0;
    for (const char *at = attribute(attributes, "r"); *at >= 'A' && *at <= 'Z'; at++) {
        column = MIN(column * 26 + (size_t)(*at - 'A' + 1), SHEET_COLUMN_LIMIT + 1);
    }
    column = column ? column : book->column + 1;
    REQUIRE(book, (book->row && column > book->column && column <= SHEET_COLUMN_LIMIT) ||
                      FAIL(book->error, "row %zu: its cells are out of order", book->row));
    const char *type = attribute(attributes, "t");
    book->column = column;
    book->type = (char)(strcmp(type, "str") == 0 ? 'S' : *type ? *type : 'n');
    book->style = strtoul(attribute(attributes, "s"), NULL, 10);
    book->value.size = 0;
    book->has_formula = book->has_value = false;
}

static void start_in_sheet(struct workbook *book, struct text element, const char **attributes)
{
    if (text_is(element, "c")) {
        start_cell(book, attributes);
    } else if (text_is(element, "v")) {
        book->in_value = book->has_value = true;
    } else if (text_is(element, "f")) {
        book->has_formula = true;
    } else if (text_is(element, "row")) {
        size_t row = strtoul(attribute(attributes, "r"), NULL, 10);
        row = row ? row : book->row + 1;
        REQUIRE(book,
                (row > book->row && row <= SHEET_ROW_LIMIT) ||
                    FAIL(book->error, "row %zu is out of order, or past a sheet's last", row));
        book->row = row;
        book->column = 0;
    }
}

/* Text is quoted, and Excel's escape of a carriage return is dropped. */
static void write_text(struct workbook *book, struct text text)
{
    buffer_puts(&book->csv, "\"");
    const char *end = text.data + text.size;
    for (const char *at = text.data; at < end;) {
        size_t plain = 0;
        while (at + plain < end && !strchr("\"\r\n_", at[plain])) {
            plain++;
        }
        buffer_append(&book->csv, (struct text){at, plain});
        at += plain;
        if (text_starts_with(text_between(at, end), "_x000D_")) {
            at += strlen("_x000D_");
        } else if (at < end) {
            book->has_marks |= *at == '\n';
            buffer_puts(&book->csv, *at == '"'    ? "\"\""
                                    : *at == '_'  ? "_"
                                    : *at == '\n' ? (const char[]){SHEET_LINE_BREAK, 0}
                                                  : "");
            at++;
        }
    }
    buffer_puts(&book->csv, "\"");
}

/* Dates become ISO 8601. Other numbers take their shortest spelling, since Excel writes 17 digits.
 */
static void write_number(struct workbook *book, struct text text)
{
    enum number_style style = book->style < book->style_count ? book->styles[book->style] : 0;
    double days;
    int64_t time;
    if (!number_parse(text.data, text.size, &days)) {
        write_text(book, text);
    } else if (style == STYLE_CLOCK && fabs(days) < 20000) {
        double seconds = round(fabs(days) * 86400e3) / 1e3;
        buffer_printf(&book->csv, "%.0f:%02.0f:%06.3f", floor(seconds / 3600),
                      floor(fmod(seconds, 3600) / 60), fmod(seconds, 60));
    } else if (style != STYLE_NUMBER &&
               timestamp_of_serial(days + (book->counts_from_1904 ? 1462 : 0), &time)) {
        struct timestamp_text iso = timestamp_format(time);
        size_t unwritten = time % (24 * MICROSECONDS_PER_HOUR) == 0 ? strlen("T00:00:00.000Z")
                           : time % MICROSECONDS_PER_SECOND == 0    ? strlen(".000Z")
                                                                    : strlen("Z");
        iso.text[strcspn(iso.text, "T")] = ' ';
        buffer_append(&book->csv, (struct text){iso.text, strlen(iso.text) - unwritten});
    } else if (text.size > 15 && memchr(text.data, '.', text.size)) {
        buffer_puts(&book->csv, number_exact(days).text);
    } else {
        buffer_append(&book->csv, text);
    }
}

static void pad_line(struct workbook *book, size_t width)
{
    for (; book->commas + 1 < width; book->commas++) {
        buffer_puts(&book->csv, ",");
    }
}

/* Moves to the current cell's place. Each line is as wide as the widest above it. */
static void move_to_cell(struct workbook *book)
{
    for (; book->lines_written + 1 < book->row; book->lines_written++) {
        pad_line(book, book->width);
        buffer_puts(&book->csv, "\n");
        book->commas = 0;
    }
    pad_line(book, book->column);
    book->width = MAX(book->width, book->column);
}

static void end_in_sheet(struct workbook *book, struct text element)
{
    struct text value = buffer_text(&book->value);
    bool lacks_result = book->has_formula && !value.size && !(book->has_value && book->type == 'S');
    if (!text_is(element, "c") || (!value.size && !lacks_result)) {
        return;
    }
    if (book->chosen && book->chosen != book->sheet) {
        REQUIRE(book, FAIL(book->error,
                           "the sheets \"%.*s\" and \"%.*s\" both have rows: name one in \"sheet\"",
                           TEXT_ARGS(book->chosen->name), TEXT_ARGS(book->sheet->name)));
        return;
    }
    book->chosen = book->sheet;
    move_to_cell(book);
    if (lacks_result || book->type == 'e') {
        book->has_marks = true;
        buffer_printf(&book->csv, "%c%s%.*s", SHEET_BAD_CELL,
                      lacks_result ? "a formula with no saved value; open and save the workbook"
                                   : "the error ",
                      lacks_result ? 0 : (int)strcspn(value.data, ",\"\r\n"), value.data);
    } else if (book->type == 's') {
        size_t index = strtoul(value.data, NULL, 10);
        REQUIRE(book, index < book->string_count ||
                          FAIL(book->error, "row %zu: a cell's text is missing", book->row));
        write_text(book, book->failed ? TEXT("") : book->strings[index]);
    } else if (book->type == 'b') {
        buffer_puts(&book->csv, text_is(value, "0") ? "FALSE" : "TRUE");
    } else if (book->type == 'n') {
        write_number(book, value);
    } else {
        write_text(book, value);
    }
}

static void on_start(void *data, const char *name, const char **attributes)
{
    struct workbook *book = data;
    struct text element = text_of(local_name(name));
    book->last_event = XML_GetCurrentByteIndex(book->parser);
    REQUIRE(book,
            ++book->depth < XML_DEPTH_LIMIT || FAIL(book->error, "the XML is nested too deep"));
    if (text_is(element, "t")) {
        book->in_value = !book->in_phonetic;
    } else if (text_is(element, "rPh")) {
        book->in_phonetic = true;
    } else if (!book->failed) {
        book->start(book, element, attributes);
    }
}

static void on_end(void *data, const char *name)
{
    struct workbook *book = data;
    struct text element = text_of(local_name(name));
    book->depth--;
    book->in_value = false;
    book->in_phonetic &= !text_is(element, "rPh");
    if (!book->failed) {
        book->end(book, element);
    }
}

static void on_text(void *data, const char *text, int size)
{
    struct workbook *book = data;
    book->last_event = XML_GetCurrentByteIndex(book->parser);
    if (book->in_value) {
        buffer_append(&book->value, (struct text){text, (size_t)size});
    }
}

/* Workbooks have none, and its entities could expand without end. */
static void on_doctype(void *data, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    struct workbook *book = data;
    REQUIRE(book, FAIL(book->error, "a workbook's XML may not have a DOCTYPE"));
}

static bool feed_parser(struct workbook *book, struct stream *stream, struct error *error)
{
    XML_Index fed = 0;
    for (size_t size = XML_BLOCK_BYTES; size == XML_BLOCK_BYTES; fed += XML_BLOCK_BYTES) {
        void *block = XML_GetBuffer(book->parser, XML_BLOCK_BYTES);
        if (!block) {
            return FAIL_MEMORY(error);
        }
        if (!stream_read(stream, block, XML_BLOCK_BYTES, &size, error)) {
            return false;
        }
        if (XML_ParseBuffer(book->parser, (int)size, size < XML_BLOCK_BYTES) != XML_STATUS_OK) {
            return !book->failed && FAIL(error, "the workbook is damaged: %s",
                                         XML_ErrorString(XML_GetErrorCode(book->parser)));
        }
        if (book->value.failed || book->csv.failed) {
            return FAIL_MEMORY(error);
        }
        if (fed - book->last_event > XML_TOKEN_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT, "an XML tag is longer than 1 MiB");
        }
    }
    return true;
}

static bool parse_file(void *data, const struct source_file *file, size_t thread,
                       struct error *error)
{
    (void)thread;
    struct workbook *book = data;
    book->parser = XML_ParserCreate(NULL);
    if (!book->parser) {
        return FAIL_MEMORY(error);
    }
    book->error = error;
    book->row = 0;
    book->last_event = 0;
    XML_SetUserData(book->parser, book);
    XML_SetElementHandler(book->parser, on_start, on_end);
    XML_SetCharacterDataHandler(book->parser, on_text);
    XML_SetStartDoctypeDeclHandler(book->parser, on_doctype);
    bool parsed = feed_parser(book, file->stream, error);
    XML_ParserFree(book->parser);
    return parsed;
}

static bool is_metadata_file(void *data, struct text path)
{
    (void)data;
    return text_is(path, "xl/workbook.xml") || text_is(path, "xl/_rels/workbook.xml.rels") ||
           text_is(path, "xl/styles.xml") ||
           text_equal_any_case(path, TEXT("xl/sharedStrings.xml"));
}

/* Also notes which sheet the file holds. */
static bool is_wanted_sheet(void *data, struct text path)
{
    struct workbook *book = data;
    for (size_t i = 0; text_starts_with(path, "xl/worksheets/") && i < book->sheet_count; i++) {
        book->sheet = &book->sheets[i];
        uint32_t relation = intern_find(&book->relations, book->sheet->relation);
        if (relation != INTERN_NONE && text_equal(book->targets[relation], text_file_name(path))) {
            return !book->wanted_sheet ||
                   text_equal_any_case(book->sheet->name, text_of(book->wanted_sheet));
        }
    }
    return false;
}

static bool convert(const struct context *context, struct source *source, struct workbook *book,
                    struct error *error)
{
    static const struct file_reader metadata_files = {is_metadata_file, parse_file};
    static const struct file_reader sheet_files = {is_wanted_sheet, parse_file};
    struct context one_thread = *context;
    one_thread.executor = NULL;
    book->start = start_in_metadata;
    book->end = end_in_metadata;
    if (!source_each_file(&one_thread, source, &metadata_files, book, error)) {
        return false;
    }
    book->start = start_in_sheet;
    book->end = end_in_sheet;
    if (!source_each_file(&one_thread, source, &sheet_files, book, error)) {
        return false;
    }
    pad_line(book, book->width);
    struct name_list names = {0};
    for (size_t i = 0; i < book->sheet_count; i++) {
        name_list_add(&names, book->sheets[i].name);
    }
    return book->chosen ||
           FAIL(error, "%s: the table is empty: no sheet%s%.100s%s has rows; the workbook has %s",
                source_name(source), book->wanted_sheet ? " named \"" : "",
                book->wanted_sheet ? book->wanted_sheet : "", book->wanted_sheet ? "\"" : "",
                name_list_finish(&names));
}

static bool read_xlsx(const struct context *context, struct source *source, void *data,
                      struct error *error)
{
    struct table_reader *reader = data;
    if (reader->sink) {
        return csv_read_rows(context, reader, error);
    }
    struct csv_layout *layout = reader->layout = ARENA_NEW(context->arena, struct csv_layout, 1);
    struct arena *scratch = layout ? arena_scratch(context->arena) : NULL;
    struct workbook book = {
        .arena = scratch,
        .value.arena = scratch,
        .relations.arena = scratch,
        .custom_styles = scratch ? ARENA_NEW(scratch, unsigned char, FORMAT_ID_LIMIT) : NULL,
        .wanted_sheet = config_get(reader->options, &sheet_option)->text,
        .csv.arena = context->arena,
    };
    if (!book.custom_styles) {
        return FAIL_MEMORY(error);
    }
    if (!convert(context, source, &book, error)) {
        return false;
    }
    const char *name = arena_printf(context->arena, "%s: sheet \"%.*s\"", source_name(source),
                                    TEXT_ARGS(book.chosen->name));
    arena_destroy(scratch);
    *layout = (struct csv_layout){.is_sheet = true, .has_sheet_marks = book.has_marks};
    return (!book.csv.failed || FAIL_MEMORY(error)) &&
           source_of_bytes(context, name, buffer_text(&book.csv), &layout->text, error) &&
           csv_read_header(context, reader, error);
}

static bool recognise_xlsx(const struct source_probe *probe, bool stated)
{
    (void)stated;
    for (size_t i = 0; i < probe->path_count; i++) {
        if (text_is(probe->paths[i], "xl/workbook.xml")) {
            return true;
        }
    }
    return false;
}

/* An Excel workbook. */
const struct format xlsx_format = {
    .name = "xlsx",
    .kind = DATA_TABLE,
    .recognises = recognise_xlsx,
    .read = read_xlsx,
};
