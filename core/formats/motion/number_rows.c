#include "core/formats/motion/number_rows.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>

#include "core/base/number.h"
#include "core/input/chunks.h"
#include "core/input/lines.h"

enum {
    COMMA_CHECK_BYTES = 2048,
    FEWEST_RECORD_FIELDS = 6 /* of any format: a MOT box */
};

/* A chunk's records. It has room for one on each line, so comments leave gaps to close. */
struct batch {
    struct batch *next;
    size_t start;
    size_t count;
};

struct reading {
    const struct row_reader *reader;
    struct arena *arena;
    char *records;
    size_t room;
    struct batch *first;
    struct batch **link; /* where the next batch is attached */
};

static bool read_fields(struct lines *lines, size_t wanted, struct number_row *row,
                        struct error *error)
{
    if (!lines_numbers(lines, row->fields, wanted ? wanted : NUMBER_ROW_FIELDS, &row->count,
                       error)) {
        return false;
    }
    for (size_t more = row->count == NUMBER_ROW_FIELDS; more > 0; row->count += more) {
        double unused;
        if (!lines_numbers(lines, &unused, 1, &more, error)) {
            return false;
        }
    }
    return true;
}

static size_t room_for(const struct chunk *chunk)
{
    return chunk->newlines + chunk->last;
}

static bool admit_chunk(void *data, struct chunk *chunk, struct error *error)
{
    struct reading *reading = data;
    size_t room = reading->room + room_for(chunk);
    if (room > NUMBER_ROW_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "the file has more than %d lines", NUMBER_ROW_LIMIT);
    }
    struct batch *batch = ARENA_NEW(reading->arena, struct batch, 1);
    if (!batch ||
        !arena_commit(reading->arena, reading->records, room * reading->reader->record_size)) {
        return FAIL_MEMORY(error);
    }
    batch->start = reading->room;
    reading->room = room;
    *reading->link = batch;
    reading->link = &batch->next;
    chunk->slot = batch;
    return true;
}

static bool parse_chunk(void *data, const struct chunk *chunk, size_t lane, struct error *error)
{
    (void)lane;
    const struct reading *reading = data;
    const struct row_reader *reader = reading->reader;
    struct batch *batch = chunk->slot;
    char *records = reading->records + batch->start * reader->record_size;
    size_t count = 0;
    struct lines lines = lines_of(text_between(chunk->begin, chunk->end), chunk->position.line);
    while (lines_next(&lines)) {
        assert(count < room_for(chunk));
        struct number_row row;
        if (!read_fields(&lines, reader->fields_wanted, &row, error)) {
            return false;
        }
        if (!reader->convert(reader->context, &row, records + count++ * reader->record_size,
                             error)) {
            return FAIL_WITHIN(error, "line %" PRIu64, lines.line);
        }
    }
    batch->count = count;
    return true;
}

static size_t close_gaps(const struct reading *reading)
{
    size_t size = reading->reader->record_size;
    size_t count = 0;
    for (const struct batch *batch = reading->first; batch; batch = batch->next) {
        if (batch->start != count) {
            memmove(reading->records + count * size, reading->records + batch->start * size,
                    batch->count * size);
        }
        count += batch->count;
    }
    return count;
}

/* Whether the line would also read as a whole record with decimal commas, as "1 2 3,5 4 5,5 6"
 * would: every comma is alone between digits in its field. */
static bool may_have_decimal_commas(struct text line)
{
    size_t fields = 1;
    size_t commas = 0;
    bool field_has_comma = false;
    for (size_t i = 1; i + 1 < line.size; i++) {
        bool follows_digit = isdigit((unsigned char)line.data[i - 1]);
        if (line.data[i] == ',') {
            if (field_has_comma || !follows_digit || !isdigit((unsigned char)line.data[i + 1])) {
                return false;
            }
            field_has_comma = true;
            commas++;
        } else if (follows_digit && strchr(" \t;", line.data[i])) {
            field_has_comma = false;
            fields++;
        }
    }
    return commas > 0 && fields >= FEWEST_RECORD_FIELDS;
}

/* Commas always separate fields, so decimal commas would shift the columns unnoticed. */
static bool check_commas(const struct work *work, struct stream *stream, struct error *error)
{
    struct text head;
    if (!stream_peek(stream, COMMA_CHECK_BYTES, &head, error)) {
        return false;
    }
    for (struct lines lines = lines_of(head, 1); lines_next(&lines);) {
        struct text line = lines_text(&lines);
        if (!may_have_decimal_commas(line)) {
            continue;
        }
        if (memchr(line.data, ';', line.size)) {
            return FAIL(error, "line %" PRIu64 ": found decimal commas; write numbers with points",
                        lines.line);
        }
        work_warn(work, "mixed_separators",
                  "the commas in \"%.*s\" were read as separators; if they are decimal commas, "
                  "write the numbers with points",
                  TEXT_ARGS(line));
        break;
    }
    return true;
}

bool number_rows_read(const struct work *work, struct stream *stream,
                      const struct row_reader *reader, void **records, size_t *count,
                      struct error *error)
{
    static const struct chunk_parser parser = {
        .cut = chunks_cut_at_newline, .admit = admit_chunk, .parse = parse_chunk};
    struct reading reading = {
        .reader = reader,
        .arena = work->arena,
        .records = arena_reserve(work->arena, NUMBER_ROW_LIMIT * reader->record_size),
        .link = &reading.first};
    if (!reading.records) {
        return FAIL_MEMORY(error);
    }
    if (!check_commas(work, stream, error) ||
        !chunks_parse(work, stream, &parser, &reading, error)) {
        return false;
    }
    *records = reading.records;
    *count = close_gaps(&reading);
    return true;
}

bool number_rows_first(struct text head, struct first_row *first, struct error *error)
{
    *first = (struct first_row){0};
    struct lines lines = lines_of(head, 1);
    if (!lines_next(&lines)) {
        return true;
    }
    struct text text = lines_text(&lines);
    first->line = lines.line;
    first->has_commas = memchr(text.data, ',', text.size) || memchr(text.data, ';', text.size);
    return read_fields(&lines, 0, &first->numbers, error);
}

bool number_rows_refuse_label(const char *name, double value, struct error *error)
{
    return FAIL(error, "the %s must be a whole number from 0 to 2^53, not %s", name,
                number_exact(value).text);
}
