#include "core/formats/motion/number_rows.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/formats/motion/number_grid.h"
#include "core/input/chunks.h"
#include "core/input/lines.h"

enum {
    COMMA_CHECK_BYTES = 2048,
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
    struct number_grid *grids; /* one for each thread */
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

static bool add_record(const struct number_rows_parser *state, struct row_batch_span *batch,
                       const struct number_row *row, uint64_t line, struct error *error)
{
    const struct row_reader *reader = state->reader;
    char *record = state->records + (batch->start + batch->count++) * reader->record_size;
    return reader->convert(reader->user_data, row, record, error) ||
           FAIL_WITHIN(error, "line %" PRIu64, line);
}

static bool parse_chunk(void *data, const struct chunk *chunk, size_t thread, struct error *error)
{
    const struct number_rows_parser *state = data;
    size_t wanted = state->reader->fields_wanted;
    /* Not a copy of the whole: another thread may be setting its `next`. */
    struct row_batch_span batch = {.start = ((const struct row_batch_span *)chunk->slot)->start};
    struct number_grid *grid = &state->grids[thread];
    if (!number_grid_start(grid, chunk, wanted)) {
        return FAIL_MEMORY(error);
    }
    uint64_t line = chunk->position.line;
    while (number_grid_next(grid)) {
        for (size_t i = 0; i < grid->row_count; i++) {
            struct number_row row = {grid->values + i * grid->kept, grid->kept,
                                     grid->texts[i * grid->kept].data};
            if (!add_record(state, &batch, &row, line++, error)) {
                return false;
            }
        }
    }
    for (struct lines lines = lines_of(grid->rest, line); lines_next(&lines);) {
        assert(batch.count < room_for(chunk));
        double fields[NUMBER_ROW_FIELDS];
        struct number_row row = {.fields = fields, .line = lines.line_begin};
        if (!read_fields(&lines, wanted, fields, &row.count, error) ||
            !add_record(state, &batch, &row, lines.line, error)) {
            return false;
        }
    }
    ((struct row_batch_span *)chunk->slot)->count = batch.count;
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

/* Whether the line would also read as a whole record with decimal commas, as "1 2 3,5 4 5,5 6"
 * would: every comma is alone between digits in its field. */
static bool may_have_decimal_commas(struct text line)
{
    size_t fields = 1;
    size_t commas = 0;
    bool field_has_comma = false;
    for (size_t i = 1; i + 1 < line.size; i++) {
        bool follows_digit = ascii_is_digit(line.data[i - 1]);
        if (line.data[i] == ',') {
            if (field_has_comma || !follows_digit || !ascii_is_digit(line.data[i + 1])) {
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
static bool check_commas(const struct context *context, struct stream *stream, struct error *error)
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
        context_warn(context, WARNING_MIXED_SEPARATORS,
                     "the commas in \"%.*s\" were read as separators; if they are decimal commas, "
                     "write the numbers with points",
                     TEXT_ARGS(line));
        break;
    }
    return true;
}

static bool parse_stream(const struct context *context, struct stream *stream,
                         struct number_rows_parser *state, struct error *error)
{
    static const struct chunk_parser parser = {
        .cut = chunks_cut_at_newline, .admit = admit_chunk, .parse = parse_chunk};
    struct arena *scratch = arena_scratch(context->arena);
    state->grids = scratch ? number_grids_create(scratch, context_thread_count(context)) : NULL;
    bool parsed = (state->grids || FAIL_MEMORY(error)) &&
                  chunks_parse(context, stream, &parser, state, error);
    arena_destroy(scratch);
    return parsed;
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
    if (!check_commas(context, stream, error) || !parse_stream(context, stream, &state, error)) {
        return false;
    }
    *records = state.records;
    *count = close_gaps(&state);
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
    double fields[NUMBER_ROW_FIELDS];
    if (!read_fields(&lines, 0, fields, &first->count, error)) {
        return false;
    }
    first->leading = fields[0];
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
