#include "core/formats/motion/number_rows.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/input/chunks.h"
#include "core/input/lines.h"

enum {
    PREAMBLE_BYTES = 64 << 10,
    FEWEST_RECORD_FIELDS = 6 /* of any format: a MOT box */
};

/* A chunk's records. It has room for one on each line, so comments leave gaps to close. */
struct row_batch_span {
    struct row_batch_span *next;
    size_t start;
    size_t count;
};

struct number_rows_parser {
    const struct row_reader *reader;
    struct arena *arena;
    struct preamble preamble;
    char *records;
    size_t room;
    struct row_batch_span *first;
    struct row_batch_span **link; /* where the next batch is attached */
};

static bool read_fields(struct lines *lines, size_t wanted, double fields[NUMBER_ROW_FIELDS],
                        size_t *count, struct error *error)
{
    if (!lines_numbers(lines, fields, wanted ? wanted : NUMBER_ROW_FIELDS, count, error)) {
        return false;
    }
    for (size_t more = *count == NUMBER_ROW_FIELDS; more > 0; *count += more) {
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
    struct number_rows_parser *state = data;
    size_t room = state->room + room_for(chunk);
    if (room > NUMBER_ROW_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "the file has more than %d lines", NUMBER_ROW_LIMIT);
    }
    struct row_batch_span *batch = ARENA_NEW(state->arena, struct row_batch_span, 1);
    if (!batch || !arena_commit(state->arena, state->records, room * state->reader->record_size)) {
        return FAIL_MEMORY(error);
    }
    batch->start = state->room;
    state->room = room;
    *state->link = batch;
    state->link = &batch->next;
    chunk->slot = batch;
    return true;
}

/* Whether the line would also read as a whole record with decimal commas, as "1 2 3,5 4 5,5 6"
 * would: every comma is alone between digits in its field. The text may go on past the line. */
static bool may_have_decimal_commas(struct text line)
{
    size_t fields = 1;
    size_t commas = 0;
    bool field_has_comma = false;
    for (size_t i = 1; i + 1 < line.size && line.data[i] != '\n'; i++) {
        bool follows_digit = ascii_is_digit(line.data[i - 1]);
        if (line.data[i] == ',') {
            if (field_has_comma || !follows_digit || !ascii_is_digit(line.data[i + 1])) {
                return false;
            }
            field_has_comma = true;
            commas++;
        } else if (follows_digit && (ascii_is_blank(line.data[i]) || line.data[i] == ';')) {
            field_has_comma = false;
            fields++;
        }
    }
    return commas > 0 && fields >= FEWEST_RECORD_FIELDS;
}

static bool convert_row(const struct number_rows_parser *state, const struct number_row *row,
                        void *record, struct error *error)
{
    const struct row_reader *reader = state->reader;
    if (reader->rows_are_equally_wide && row->count != state->preamble.field_count) {
        return FAIL(error, "expected %zu fields, as in the first row, found %zu",
                    state->preamble.field_count, row->count);
    }
    return reader->convert(reader->user_data, row, record, error);
}

static bool parse_chunk(void *data, const struct chunk *chunk, size_t thread, struct error *error)
{
    (void)thread;
    const struct number_rows_parser *state = data;
    const struct row_reader *reader = state->reader;
    struct row_batch_span *batch = chunk->slot;
    size_t count = 0;
    struct lines lines = lines_of(text_between(chunk->begin, chunk->end), chunk->position.line);
    bool has_commas = memchr(lines.at, ',', (size_t)(lines.end - lines.at));
    while (lines_next(&lines)) {
        if (lines.line < state->preamble.first_line) {
            continue;
        }
        /* Commas always separate fields, so decimal commas would shift the columns unnoticed. */
        if (has_commas && may_have_decimal_commas(text_between(lines.line_begin, lines.end))) {
            return FAIL(error,
                        "line %" PRIu64
                        ": found decimal commas, or commas mixed with another separator; write "
                        "numbers with points, and use one separator",
                        lines.line);
        }
        assert(count < room_for(chunk));
        double fields[NUMBER_ROW_FIELDS];
        struct number_row row = {.fields = fields, .line = lines.line_begin};
        if (!read_fields(&lines, reader->fields_wanted, fields, &row.count, error)) {
            return false;
        }
        char *record = state->records + (batch->start + count++) * reader->record_size;
        if (!convert_row(state, &row, record, error)) {
            return FAIL_WITHIN(error, "line %" PRIu64, lines.line);
        }
    }
    batch->count = count;
    return true;
}

static size_t close_gaps(const struct number_rows_parser *state)
{
    size_t size = state->reader->record_size;
    size_t count = 0;
    for (const struct row_batch_span *batch = state->first; batch; batch = batch->next) {
        if (batch->start != count) {
            memmove(state->records + count * size, state->records + batch->start * size,
                    batch->count * size);
        }
        count += batch->count;
    }
    return count;
}

bool number_rows_read(const struct context *context, struct stream *stream,
                      const struct row_reader *reader, void **records, size_t *count,
                      struct error *error)
{
    struct number_rows_parser state = {
        .reader = reader,
        .arena = context->arena,
        .records = arena_reserve(context->arena, NUMBER_ROW_LIMIT * reader->record_size),
        .link = &state.first};
    if (!state.records) {
        return FAIL_MEMORY(error);
    }
    static const struct chunk_parser parser = {
        .cut = chunks_cut_at_newline, .admit = admit_chunk, .parse = parse_chunk};
    struct text head;
    if (!stream_peek(stream, PREAMBLE_BYTES, &head, error)) {
        return false;
    }
    state.preamble = preamble_of(head);
    if ((reader->check_header && !reader->check_header(&state.preamble, error)) ||
        !chunks_parse(context, stream, &parser, &state, error)) {
        return false;
    }
    *records = state.records;
    *count = close_gaps(&state);
    return true;
}

bool number_rows_check_written_label(const struct number_row *row, size_t field, const char *name,
                                     struct error *error)
{
    struct lines lines = lines_of((struct text){row->line, strcspn(row->line, "\n")}, 1);
    struct text written = {0};
    for (bool found = lines_next(&lines); found && lines.fields_read <= field;
         found = lines_has_field(&lines)) {
        written = lines_unquote(lines_field(&lines));
    }
    /* As a double, 2^53 + 1 is 2^53. */
    return (written.size > 0 && strtold(written.data, NULL) == 0x1p53L) ||
           FAIL(error, "the %s must be a whole number from 0 to 2^53, not %.*s", name,
                TEXT_ARGS(written));
}
