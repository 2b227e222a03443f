/* Each thread parses its batches into buffers of its own, which stay in its cache, and then takes
 * its turn to append them to the columns. Only then are the rows' numbers known. */
#include "core/loaders/tables/input.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/loaders/tables/cells.h"
#include "core/loaders/tables/dictionary.h"
#include "core/loaders/tables/keys.h"
#include "core/loaders/tables/lists.h"

/* One thread's rows of one column, since it last appended. */
struct column_buffer {
    char *values;
    size_t capacity;
    uint32_t *hashes;
    size_t hash_capacity;
    struct thread_dictionary *dictionary;
    size_t list_size;
    struct number_range range;
    bool is_float32;
};

struct input_thread {
    struct column_buffer *buffers;
    size_t row_count;
    struct row_run *runs; /* whose rows count from the thread's first */
    size_t run_count, run_capacity;
    struct cell_parser parser;
    char padding[128]; /* keeps threads off each other's cache lines */
};

struct input_parse {
    struct table_input *input;
    struct arena *arena, *scratch;
    struct input_thread *threads;
    struct cell_locale locale;
    struct row_run *runs;
    size_t run_capacity;
};

struct input_column *table_input_find(const struct table_input *input,
                                      struct column_request request)
{
    struct input_column *column =
        request.index < input->index_capacity ? input->by_index[request.index] : NULL;
    while (column &&
           (column->request.type != request.type || column->request.element != request.element ||
            column->request.takes_booleans != request.takes_booleans)) {
        column = column->next;
    }
    return column;
}

struct input_column *table_input_add(struct table_input *input, struct column_request request)
{
    struct arena *arena = input->reader.arena;
    struct input_column *column = table_input_find(input, request);
    if (column) {
        return column;
    }
    column = ARENA_NEW(arena, struct input_column, 1);
    if (!column ||
        !ARRAY_RESERVE(arena, input->by_index, input->index_capacity, input->reader.name_count) ||
        !ARRAY_RESERVE(arena, input->columns, input->column_capacity, input->column_count + 1)) {
        return NULL;
    }
    *column = (struct input_column){request, input->reader.names[request.index].data,
                                    input->by_index[request.index], .names.arena = arena,
                                    .range = NUMBER_RANGE_EMPTY};
    return input->columns[input->column_count++] = input->by_index[request.index] = column;
}

bool table_input_blame(const struct table_input *input, struct cell_address cell,
                       struct error *error)
{
    return table_blame_cell(&(struct column){.name = cell.column->name, .places = &input->places},
                            cell.row, error);
}

VECTORISED static bool holds_all(double least, double greatest, const double *numbers, size_t count)
{
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= !((numbers[i] >= least) & (numbers[i] <= greatest));
    }
    return !outside;
}

void number_range_add(struct number_range *range, const double *numbers, size_t count)
{
    struct number_range own = *range;
    /* A range soon stops growing. */
    if (holds_all(own.least, own.greatest, numbers, count)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        own.least = MIN(numbers[i], own.least);
        own.greatest = MAX(numbers[i], own.greatest);
        own.has_missing |= isnan(numbers[i]);
    }
    *range = own;
}

static size_t value_size(enum value_type type, size_t list_size)
{
    return type == VALUE_NAME || type == VALUE_ANY_NAME ? sizeof(uint32_t)
           : type == VALUE_TEXT                         ? sizeof(struct text)
           : type == VALUE_NUMBER_LIST                  ? list_size * sizeof(double)
                                                        : sizeof(double);
}

static bool copy_texts(struct arena *arena, const struct text *cells, size_t count,
                       struct text *copies)
{
    size_t bytes = count;
    for (size_t i = 0; i < count; i++) {
        bytes += cells[i].size;
    }
    char *next = ARENA_NEW(arena, char, bytes);
    for (size_t i = 0; next && i < count; i++) {
        copies[i] = (struct text){next, cells[i].size};
        next = (char *)mempcpy(next, cells[i].data, cells[i].size) + 1;
    }
    return next;
}

/* False when memory is short. Cells that are wrong are noted by the parser. */
static bool take_cells(const struct input_parse *parse, struct input_thread *thread, size_t number,
                       const struct cells *cells, size_t count)
{
    struct input_column *column = parse->input->columns[number];
    struct column_buffer *buffer = &thread->buffers[number];
    enum value_type type = column->request.type;
    size_t row = thread->row_count;
    if (type == VALUE_NUMBER_LIST && !buffer->list_size) {
        number_list_parse(cells->texts[0], 0, NULL, 0, &buffer->list_size);
        buffer->list_size = MAX(buffer->list_size, 1);
    }
    size_t size =
        type == VALUE_KEY && column->keys_dropped ? 0 : value_size(type, buffer->list_size);
    if (!ARRAY_RESERVE(parse->scratch, buffer->values, buffer->capacity, (row + count) * size)) {
        return false;
    }
    void *values = buffer->values + row * size;
    struct cell_run run = {cells, count, column, row};
    switch (type) {
    case VALUE_NUMBER:
        buffer->is_float32 |= cells->is_float32;
        cells_read_numbers(&thread->parser, run, values);
        number_range_add(&buffer->range, values, count);
        return true;
    case VALUE_NUMBER_LIST:
        cells_read_lists(&thread->parser, run, buffer->list_size, values);
        return true;
    case VALUE_TIME:
        cells_read_times(&thread->parser, run, values, &buffer->range);
        return true;
    case VALUE_COMPARABLE:
    case VALUE_RANGE:
        cells_read_comparables(cells->texts, count, values);
        number_range_add(&buffer->range, values, count);
        return true;
    case VALUE_TEXT:
        return copy_texts(parse->arena, cells->texts, count, values);
    case VALUE_KEY:
        return ARRAY_RESERVE(parse->scratch, buffer->hashes, buffer->hash_capacity, row + count) &&
               keys_encode(parse->arena, cells, count, buffer->hashes + row, size ? values : NULL);
    default:
        return (buffer->dictionary || (buffer->dictionary = dictionary_create(parse->scratch))) &&
               dictionary_encode(buffer->dictionary, cells, count, values);
    }
}

VECTORISED static bool are_consecutive(const uint64_t *lines, size_t count, uint64_t first)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        differences |= lines[i] ^ (first + i);
    }
    return !differences;
}

/* Whether a row at this line of this input goes on from the run. */
static bool continues_run(const struct row_run *run, struct row_run next)
{
    return run->input == next.input && (!next.line || run->line + next.row - run->row == next.line);
}

static bool note_lines(struct arena *scratch, struct input_thread *thread,
                       const struct row_batch *batch)
{
    bool is_one_run = !batch->lines || are_consecutive(batch->lines, batch->count, batch->lines[0]);
    for (size_t i = 0; i < (is_one_run ? 1 : batch->count); i++) {
        struct row_run run = {batch->input, thread->row_count + i,
                              batch->lines ? batch->lines[i] : 0};
        if (!thread->run_count || !continues_run(&thread->runs[thread->run_count - 1], run)) {
            if (!ARRAY_RESERVE(scratch, thread->runs, thread->run_capacity,
                               thread->run_count + 1)) {
                return false;
            }
            thread->runs[thread->run_count++] = run;
        }
    }
    return true;
}

static bool take_batch(void *data, const struct row_batch *batch, size_t thread_number,
                       struct error *error)
{
    const struct input_parse *parse = data;
    struct input_thread *thread = &parse->threads[thread_number];
    size_t column_count = parse->input->column_count;
    if (!thread->buffers) {
        thread->buffers = ARENA_NEW(parse->scratch, struct column_buffer, column_count);
        for (size_t i = 0; thread->buffers && i < column_count; i++) {
            thread->buffers[i].range = NUMBER_RANGE_EMPTY;
        }
    }
    bool taken = thread->buffers && note_lines(parse->scratch, thread, batch);
    for (size_t i = 0; taken && i < column_count; i++) {
        taken = take_cells(parse, thread, i, &batch->columns[i], batch->count);
    }
    thread->row_count += batch->count;
    return (taken && !thread->parser.lacked_memory) || FAIL_MEMORY(error);
}

static bool append_values(const struct input_parse *parse, struct input_column *column,
                          struct column_buffer *buffer, size_t count, struct error *error)
{
    const struct table_input *input = parse->input;
    size_t first = input->row_count;
    if (buffer->dictionary) {
        return dictionary_append(buffer->dictionary, (const uint32_t *)(void *)buffer->values,
                                 count, column, first, error);
    }
    if (column->request.type == VALUE_KEY) {
        if (!ARRAY_RESERVE(parse->arena, column->hashes, column->hash_capacity, first + count)) {
            return FAIL_MEMORY(error);
        }
        memcpy(column->hashes + first, buffer->hashes, count * sizeof *column->hashes);
        if (!input->keeps_keys && first + count > FEW_IDS) {
            column->keys_dropped = true;
            return true;
        }
    }
    if (first && column->list_size != buffer->list_size) {
        return FAIL(error, "the column \"%.160s\" has lists of %zu numbers and of %zu",
                    column->name, column->list_size, buffer->list_size);
    }
    column->list_size = buffer->list_size;
    column->is_float32 |= buffer->is_float32;
    column->range = (struct number_range){fmin(column->range.least, buffer->range.least),
                                          fmax(column->range.greatest, buffer->range.greatest),
                                          column->range.has_missing || buffer->range.has_missing};
    if (column->request.type == VALUE_RANGE) {
        return true;
    }
    size_t size = value_size(column->request.type, column->list_size);
    if (!arena_grow(parse->arena, &column->values, &column->capacity, (first + count) * size, 1)) {
        return FAIL_MEMORY(error);
    }
    memcpy((char *)column->values + first * size, buffer->values, count * size);
    return true;
}

static bool append_runs(struct input_parse *parse, const struct input_thread *thread)
{
    struct row_places *places = &parse->input->places;
    if (!ARRAY_RESERVE(parse->arena, parse->runs, parse->run_capacity,
                       places->run_count + thread->run_count)) {
        return false;
    }
    places->runs = parse->runs;
    for (size_t i = 0; i < thread->run_count; i++) {
        struct row_run run = thread->runs[i];
        run.row += parse->input->row_count;
        if (!places->run_count || !continues_run(&parse->runs[places->run_count - 1], run)) {
            parse->runs[places->run_count++] = run;
        }
    }
    return true;
}

static bool append_rows(void *data, size_t thread_number, struct error *error)
{
    struct input_parse *parse = data;
    struct table_input *input = parse->input;
    struct input_thread *thread = &parse->threads[thread_number];
    if (!thread->row_count) {
        return true;
    }
    if (input->row_count + thread->row_count > INPUT_ROW_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "a table may have at most %d rows", INPUT_ROW_LIMIT);
    }
    if (!append_runs(parse, thread)) {
        return FAIL_MEMORY(error);
    }
    if (!cell_locale_merge_notes(&parse->locale, &thread->parser, error)) {
        return false;
    }
    for (size_t i = 0; i < input->column_count; i++) {
        if (!append_values(parse, input->columns[i], &thread->buffers[i], thread->row_count,
                           error)) {
            return false;
        }
    }
    input->row_count += thread->row_count;
    thread->row_count = thread->run_count = 0;
    return true;
}

static enum cell_form form_of(struct column_request request)
{
    static const enum cell_form forms[] = {
        [VALUE_NUMBER] = CELL_NUMBER,   [VALUE_NUMBER_LIST] = CELL_NESTED,
        [VALUE_TIME] = CELL_TIME,       [VALUE_NAME] = CELL_INTEGER,
        [VALUE_ANY_NAME] = CELL_NESTED, [VALUE_KEY] = CELL_INTEGER,
        [VALUE_TEXT] = CELL_TEXT,       [VALUE_COMPARABLE] = CELL_NESTED,
        [VALUE_RANGE] = CELL_NESTED};
    return request.element ? CELL_NESTED : forms[request.type];
}

static bool read_rows(const struct context *context, struct input_parse *parse, struct error *error)
{
    struct table_input *input = parse->input;
    struct wanted_column *wanted =
        ARENA_NEW(parse->scratch, struct wanted_column, input->column_count);
    parse->threads = ARENA_NEW(parse->scratch, struct input_thread, context_thread_count(context));
    if (!wanted || !parse->threads) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < input->column_count; i++) {
        struct column_request request = input->columns[i]->request;
        wanted[i] =
            (struct wanted_column){request.index, form_of(request), input->columns[i]->needs_key};
    }
    cell_locale_start(&parse->locale, input, parse->scratch);
    for (size_t i = 0; i < context_thread_count(context); i++) {
        parse->threads[i].parser = cell_parser_of(&parse->locale);
    }
    struct row_sink sink = {wanted, input->column_count, parse, take_batch, append_rows};
    return table_reader_read(context, &input->reader, &sink, error) &&
           cell_locale_finish(&parse->locale, error);
}

bool table_input_read(const struct context *context, struct table_input *input, struct error *error)
{
    struct input_parse parse = {input, context->arena, .scratch = arena_scratch(context->arena)};
    input->places.input = source_name(input->reader.source);
    input->was_read = true;
    bool read = parse.scratch ? read_rows(context, &parse, error) : FAIL_MEMORY(error);
    arena_destroy(parse.scratch);
    return read;
}

static inline void gather(char *out, const char *items, const uint32_t *rows, size_t count,
                          size_t size)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(out + i * size, items + rows[i] * size, size);
    }
}

const void *places_gather(struct arena *arena, const struct row_places *places, size_t count,
                          const void *items, size_t size)
{
    if (!places->rows && items) {
        return items;
    }
    char *out = arena_alloc(arena, count, size);
    if (out && places->rows && items) {
        /* Constant sizes turn each copy into one move. */
        size == 4   ? gather(out, items, places->rows, count, 4)
        : size == 8 ? gather(out, items, places->rows, count, 8)
                    : gather(out, items, places->rows, count, 16);
    }
    return out;
}
