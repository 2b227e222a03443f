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

struct record_array {
    char *records;
    size_t count;
    size_t capacity;
};

struct number_rows_parser {
    const struct row_reader *reader;
    struct preamble preamble;
    struct arena *arena;
    struct record_array all;
    struct arena *scratch;
    struct record_array *chunks; /* the records of each thread's current chunk */
};

static bool read_fields(struct lines *lines, size_t wanted, double fields[NUMBER_ROW_FIELDS],
                        size_t *count, struct error *error)
{
    if (!lines_padded_numbers(lines, fields, wanted ? wanted : NUMBER_ROW_FIELDS, count, error)) {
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
    const struct number_rows_parser *state = data;
    const struct row_reader *reader = state->reader;
    struct record_array *batch = &state->chunks[thread];
    size_t line_count = chunk->newlines + chunk->last;
    if (!arena_grow(state->scratch, &batch->records, &batch->capacity, line_count,
                    reader->record_size)) {
        return FAIL_MEMORY(error);
    }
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
        assert(count < line_count);
        double fields[NUMBER_ROW_FIELDS];
        struct number_row row = {.fields = fields, .line = lines.line_begin};
        if (!read_fields(&lines, reader->fields_wanted, fields, &row.count, error)) {
            return false;
        }
        char *record = batch->records + count++ * reader->record_size;
        if (!convert_row(state, &row, record, error)) {
            return FAIL_WITHIN(error, "line %" PRIu64, lines.line);
        }
    }
    batch->count = count;
    return true;
}

static bool append_chunk(void *data, size_t thread, struct error *error)
{
    struct number_rows_parser *state = data;
    const struct record_array *batch = &state->chunks[thread];
    struct record_array *all = &state->all;
    size_t size = state->reader->record_size;
    if (all->count + batch->count > NUMBER_ROW_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "the file has more than %d lines", NUMBER_ROW_LIMIT);
    }
    if (!arena_grow(state->arena, &all->records, &all->capacity, all->count + batch->count, size)) {
        return FAIL_MEMORY(error);
    }
    memcpy(all->records + all->count * size, batch->records, batch->count * size);
    all->count += batch->count;
    return true;
}

bool number_rows_read(const struct context *context, struct stream *stream,
                      const struct row_reader *reader, void **records, size_t *count,
                      struct error *error)
{
    static const struct chunk_parser parser = {
        .cut = chunks_cut_at_newline, .parse = parse_chunk, .append = append_chunk};
    struct text head;
    if (!stream_peek(stream, PREAMBLE_BYTES, &head, error)) {
        return false;
    }
    struct number_rows_parser state = {
        .reader = reader, .preamble = preamble_of(head), .arena = context->arena};
    if (reader->check_header && !reader->check_header(&state.preamble, error)) {
        return false;
    }
    state.scratch = arena_scratch(context->arena);
    if (state.scratch) {
        state.chunks = ARENA_NEW(state.scratch, struct record_array, context_thread_count(context));
    }
    bool parsed = (state.chunks || FAIL_MEMORY(error)) &&
                  chunks_parse(context, stream, &parser, &state, error);
    arena_destroy(state.scratch);
    *records = state.all.records;
    *count = state.all.count;
    return parsed;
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
