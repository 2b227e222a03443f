/* One row for each image, in any table format, with its boxes as JSON lists in the cells. */
#include <inttypes.h>

#include "core/base/number.h"
#include "core/formats/boxes/json_box.h"
#include "core/formats/boxes/merge.h"
#include "core/formats/tables/reader.h"

/* The slice columns follow these. */
enum image_row_column {
    COLUMN_OBJECTS = SIDE_OBJECTS,
    COLUMN_DETECTIONS = SIDE_DETECTIONS,
    COLUMN_IMAGE_ID,
    COLUMN_FILE_NAME,
    COLUMN_WIDTH,
    COLUMN_HEIGHT,
    COLUMN_IMAGE_SIZE,
    COLUMN_BOX_FORMAT,
    OWN_COLUMNS
};

const char *const image_row_roles[] = {
    [COLUMN_OBJECTS] = "label",
    [COLUMN_DETECTIONS] = "predictions",
    [COLUMN_IMAGE_ID] = "image_id",
    [COLUMN_FILE_NAME] = "file_name",
    [COLUMN_WIDTH] = "width",
    [COLUMN_HEIGHT] = "height",
    [COLUMN_IMAGE_SIZE] = "image_size",
    [COLUMN_BOX_FORMAT] = "box_format",
    [OWN_COLUMNS] = NULL,
};

struct image_row_thread {
    struct json_box_reader readers[SIDE_COUNT];
    struct json_cursor cursor;
    char *copy; /* of a cell, with the padding that the cursor needs */
    size_t copy_capacity;
    struct text *cells; /* this row's; the data is NULL where there is no such column */
};

struct image_rows {
    struct box_request *request;
    struct table_reader reader;
    size_t column_count;
    struct wanted_column *wanted;
    size_t *column_of_wanted;
    size_t wanted_count;
    struct image_row_thread *threads;
};

static bool recognises(const struct source_probe *probe, bool stated)
{
    (void)stated;
    return !probe->is_collection || probe->head.size > 0;
}

/* pandas writes a list into a CSV cell as Python prints it. Where no string holds a quote or an
 * escape, only the kind of quotes keeps that from being JSON. */
static void fix_python_quotes(char *cell)
{
    if (strncmp(cell, "[{'", 3) == 0 && !strpbrk(cell, "\"\\")) {
        for (char *quote = cell; (quote = strchr(quote, '\''));) {
            *quote = '"';
        }
    }
}

static bool start_cursor(struct image_row_thread *thread, struct text cell, struct error *error)
{
    if (!ARRAY_RESERVE(thread->cursor.arena, thread->copy, thread->copy_capacity,
                       cell.size + STREAM_PADDING)) {
        return FAIL_MEMORY(error);
    }
    memcpy(thread->copy, cell.data, cell.size);
    thread->copy[cell.size] = 0;
    fix_python_quotes(thread->copy);
    cursor_start(&thread->cursor, (struct text){thread->copy, cell.size}, (struct position){0},
                 error);
    return true;
}

static bool read_boxes(struct image_row_thread *thread, enum box_side side, struct error *error)
{
    struct json_cursor *cursor = &thread->cursor;
    if (!start_cursor(thread, thread->cells[side], error) ||
        !cursor_enter(cursor, '[', "a JSON list of boxes")) {
        return false;
    }
    while (cursor_next_item(cursor)) {
        if (!json_box_read(&thread->readers[side], cursor)) {
            return false;
        }
    }
    return !cursor->failed && cursor_finish(cursor);
}

/* The image's size is optional, so a cell that holds no valid size is ignored. */
static bool read_size(struct image_row_thread *thread, struct box_image *image, struct error *error)
{
    const struct text *cells = thread->cells;
    struct json_cursor *cursor = &thread->cursor;
    bool has_size =
        number_parse(cells[COLUMN_WIDTH].data, cells[COLUMN_WIDTH].size, &image->width) &&
        number_parse(cells[COLUMN_HEIGHT].data, cells[COLUMN_HEIGHT].size, &image->height);
    if (!has_size && cells[COLUMN_IMAGE_SIZE].size > 0) {
        if (!start_cursor(thread, cells[COLUMN_IMAGE_SIZE], error)) {
            return false;
        }
        has_size = cursor_enter_array(cursor) && cursor_next_item(cursor) &&
                   cursor_number(cursor, &image->width) && cursor_next_item(cursor) &&
                   cursor_number(cursor, &image->height);
    }
    image->width = has_size ? image->width : 0;
    return true;
}

static bool read_format(const struct box_request *request, struct text cell, int *format,
                        struct error *error)
{
    *format = config_choice(request->options, &box_format_option);
    for (int i = 0; box_format_option.choices[i]; i++) {
        if (text_is(cell, box_format_option.choices[i])) {
            *format = i;
            return true;
        }
    }
    return cell.size == 0 ||
           FAIL(error, "\"box_format\" is \"%.*s\", not xywh, xyxy or cxcywh", TEXT_ARGS(cell));
}

static bool read_row(const struct image_rows *table, struct image_row_thread *thread,
                     struct error *error)
{
    const struct box_request *request = table->request;
    struct box_image image = {.id = json_box_whole_number(thread->cells[COLUMN_IMAGE_ID]),
                              .file_name = thread->cells[COLUMN_FILE_NAME],
                              .cells = thread->cells + OWN_COLUMNS};
    if (image.id.size == 0) {
        return FAIL(error, "the row has no \"image_id\"");
    }
    int format;
    if (!read_format(request, thread->cells[COLUMN_BOX_FORMAT], &format, error) ||
        !read_size(thread, &image, error)) {
        return false;
    }
    for (enum box_side side = 0; side < SIDE_COUNT; side++) {
        image.has[side] = thread->cells[side].size > 0 && !text_is(thread->cells[side], "null");
        thread->readers[side].image_id = image.id;
        thread->readers[side].format = format;
        if (image.has[side] && !read_boxes(thread, side, error)) {
            return FAIL_WITHIN(error, "\"%s\" of image \"%.*s\"", image_row_roles[side],
                               TEXT_ARGS(image.id));
        }
    }
    if (request->side == SIDE_OBJECTS && !image.has[SIDE_OBJECTS]) {
        return FAIL(error, "image \"%.*s\" has no \"label\"; write [] for an image without objects",
                    TEXT_ARGS(image.id));
    }
    return box_thread_add_image(thread->readers[0].thread, image, request->slice_count, error);
}

static bool take_batch(void *data, const struct row_batch *batch, size_t thread_index,
                       struct error *error)
{
    const struct image_rows *table = data;
    struct image_row_thread *thread = &table->threads[thread_index];
    for (size_t i = 0; i < table->wanted_count; i++) {
        thread->readers[0].thread->seen.has_text_ids |=
            table->column_of_wanted[i] == COLUMN_IMAGE_ID && batch->columns[i].has_strings;
    }
    for (size_t row = 0; row < batch->count; row++) {
        for (size_t i = 0; i < table->wanted_count; i++) {
            struct text cell = batch->columns[i].texts[row];
            thread->cells[table->column_of_wanted[i]] = cell.size ? cell : TEXT("");
        }
        if (!read_row(table, thread, error)) {
            return batch->lines && FAIL_WITHIN(error, "line %" PRIu64, batch->lines[row]);
        }
    }
    return true;
}

static bool append_rows(void *data, size_t thread, struct error *error)
{
    const struct image_rows *table = data;
    return box_merge_append(table->request->merge, thread, error);
}

/* The name that `columns` gives the role, if any, and then its own. */
static size_t names_of(const struct box_request *request, size_t column, const char *names[2])
{
    if (column >= OWN_COLUMNS) {
        names[0] = request->slice_columns[column - OWN_COLUMNS];
        return 1;
    }
    names[0] = columns_mapped_name(request->options, image_row_roles[column]);
    size_t count = names[0] != NULL;
    names[count] = image_row_roles[column];
    return count + 1;
}

static bool want_column(struct image_rows *table, size_t column, struct error *error)
{
    const struct box_request *request = table->request;
    const char *names[2];
    size_t name_count = names_of(request, column, names);
    bool is_required = column == COLUMN_IMAGE_ID || column == request->side;
    size_t index = COLUMN_ABSENT;
    for (size_t i = 0; i < name_count && index == COLUMN_ABSENT; i++) {
        if (!table_reader_find(&table->reader, names[i], &index, error)) {
            return false;
        }
    }
    /* A later JSON row may have the key. */
    if (index == COLUMN_ABSENT && table->reader.names_incomplete &&
        (is_required || column >= OWN_COLUMNS)) {
        index = table->reader.name_count;
        if (!table_reader_add_name(&table->reader, text_of(names[0]), error)) {
            return false;
        }
    }
    if (index != COLUMN_ABSENT) {
        table->column_of_wanted[table->wanted_count] = column;
        table->wanted[table->wanted_count++] =
            (struct wanted_column){index, .form = column < OWN_COLUMNS ? CELL_NESTED : CELL_TEXT};

    } else if (is_required) {
        return FAIL(error,
                    "%s: expected COCO JSON, or a row for each image with \"image_id\" and \"%s\", "
                    "but %s \"%s\"",
                    source_name(table->reader.source), image_row_roles[request->side],
                    table->reader.name_count ? "there is no column" : "it is empty, so has no",
                    names[0]);
    }
    return true;
}

static bool open_columns(const struct context *context, struct image_rows *table,
                         struct error *error)
{
    const struct box_request *request = table->request;
    const char *names[2];
    struct name_patterns *expected = ARENA_NEW(context->arena, struct name_patterns, 1);
    if (!expected) {
        return FAIL_MEMORY(error);
    }
    expected->arena = context->arena;
    for (size_t i = names_of(request, COLUMN_IMAGE_ID, names); i-- > 0;) {
        name_patterns_add(expected, names[i], false);
    }
    table->reader.expected = expected;
    if (!table_reader_open(context, &table->reader, error)) {
        return false;
    }
    for (size_t column = 0; column < table->column_count; column++) {
        bool is_other_side = column < SIDE_COUNT && column != request->side;
        if ((request->wants_both || !is_other_side) && !want_column(table, column, error)) {
            return false;
        }
    }
    return true;
}

static bool start_threads(const struct context *context, struct image_rows *table)
{
    table->threads =
        ARENA_NEW(context->arena, struct image_row_thread, context_thread_count(context));
    for (size_t i = 0; table->threads && i < context_thread_count(context); i++) {
        struct image_row_thread *thread = &table->threads[i];
        for (enum box_side side = 0; side < SIDE_COUNT; side++) {
            json_box_start(&thread->readers[side], &table->request->threads[i],
                           table->request->kind, side, false, -1);
        }
        thread->cursor.arena = context->arena;
        thread->cells = ARENA_NEW(context->arena, struct text, table->column_count);
        if (!thread->cells) {
            return false;
        }
    }
    return table->threads;
}

static bool read_image_rows(const struct context *context, struct source *source, void *data,
                            struct error *error)
{
    struct box_request *request = data;
    size_t column_count = OWN_COLUMNS + request->slice_count;
    struct image_rows table = {
        .request = request,
        .reader = {.source = source, .options = request->options},
        .column_count = column_count,
        .wanted = ARENA_NEW(context->arena, struct wanted_column, column_count),
        .column_of_wanted = ARENA_NEW(context->arena, size_t, column_count),
    };
    if (!table.wanted || !table.column_of_wanted || !start_threads(context, &table)) {
        return FAIL_MEMORY(error);
    }
    if (!open_columns(context, &table, error)) {
        return false;
    }
    request->traits.lists_images = true;
    struct row_sink sink = {table.wanted, table.wanted_count, &table, take_batch, append_rows};
    return table_reader_read(context, &table.reader, &sink, error);
}

/* A row for each image with lists of boxes, in any table format (gdi_image_v1). */
const struct format image_rows_format = {
    .name = "image_rows",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_image_rows,
};
