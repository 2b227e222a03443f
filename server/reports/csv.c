/* RFC 4180 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe, as OWASP
 * advises; numbers stay numbers. */
#include "core/base/intern.h"
#include "server/reports/reports.h"

/* Every row has a cell in every column, so runs that each bring a tag of their own would make a
 * file of rows times rows cells. Past this many, an object's keys share one cell of JSON. */
enum {
    COLUMNS_FOR_AN_OBJECT = 256
};

struct csv_writer {
    struct intern columns;
    struct intern objects; /* the rows' keys that hold objects, such as "tags" */
    size_t *column_counts; /* by object */
    size_t object_capacity;
    struct buffer name; /* the dotted name of the current value */
    struct buffer json; /* the current cell, if it is a list or an object */
    json_t **cells;     /* one row's references, by column; NULL during the first pass */
    bool failed;
};

static bool starts_formula(const char *text)
{
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    if (*text == '\t' || *text == '\r') {
        return true;
    }
    text += strspn(text, " \n\"");
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(text, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* Where the list separator is ";" or a tab, a spreadsheet starts a cell after one, or after a line
 * break, even within these quotes. */
static void write_text(struct buffer *out, const char *text)
{
    buffer_puts(out, "\"");
    for (const char *at = text; *at; at++) {
        bool may_start_cell = at == text || (strchr(";\t\r\n", at[-1]) && !strchr("\t\r\n", *at));
        buffer_puts(out, may_start_cell && starts_formula(at) ? "'" : "");
        buffer_append(out, *at == '"' ? TEXT("\"\"") : (struct text){at, 1});
    }
    buffer_puts(out, "\"");
}

static void write_cell(struct buffer *out, struct csv_writer *writer, const json_t *value)
{
    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (json_is_array(value) || json_is_object(value)) {
        writer->json.size = 0;
        json_write(&writer->json, value, 0);
        out->failed |= writer->json.failed;
        write_text(out, buffer_text(&writer->json).data);
    } else if (value && !json_is_null(value)) {
        json_write(out, value, 0);
    }
}

static void set_cell(struct csv_writer *writer, struct text name, json_t *value)
{
    const uint32_t column = intern_add(&writer->columns, name);
    writer->failed |= column == INTERN_NONE;
    if (writer->cells && !writer->failed) {
        json_decref(writer->cells[column]);
        writer->cells[column] = json_incref(value);
    }
}

/* Gives each member a column named as in "tags.branch", while the object may have more. */
static void set_member_cells(struct csv_writer *writer, const char *name, json_t *object)
{
    const uint32_t index = intern_add(&writer->objects, text_of(name));
    if (index == INTERN_NONE || !ARRAY_RESERVE(writer->objects.arena, writer->column_counts,
                                               writer->object_capacity, (size_t)index + 1)) {
        writer->failed = true;
        return;
    }
    json_t *rest = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        writer->name.size = 0;
        buffer_printf(&writer->name, "%s.%s", name, key);
        const struct text column = buffer_text(&writer->name);
        const bool is_new = intern_find(&writer->columns, column) == INTERN_NONE;
        if (is_new && writer->column_counts[index] == COLUMNS_FOR_AN_OBJECT) {
            json_put(&rest, key, json_incref(value));
        } else {
            writer->column_counts[index] += is_new;
            set_cell(writer, column, value);
        }
    }
    writer->failed |= !rest || writer->name.failed;
    if (json_object_size(rest) > 0) {
        set_cell(writer, text_of(name), rest);
    }
    json_decref(rest);
}

static void set_cells(struct csv_writer *writer, json_t *row)
{
    const char *key;
    json_t *value;
    json_object_foreach (row, key, value) {
        if (!json_is_object(value)) {
            set_cell(writer, text_of(key), value);
        } else if (strcmp(key, "links") != 0) {
            set_member_cells(writer, key, value);
        }
    }
}

static void write_header(struct buffer *out, const struct intern *columns)
{
    for (size_t column = 0; column < columns->count; column++) {
        write_text(out, columns->texts[column].data);
        buffer_puts(out, column + 1 < columns->count ? "," : "\r\n");
    }
}

static void write_row(struct buffer *out, struct csv_writer *writer)
{
    for (size_t column = 0; column < writer->columns.count; column++) {
        write_cell(out, writer, writer->cells[column]);
        buffer_puts(out, column + 1 < writer->columns.count ? "," : "\r\n");
        json_decref(writer->cells[column]);
        writer->cells[column] = NULL;
    }
}

/* The first pass finds the columns. The second, once `cells` exists, writes the rows. */
static bool pass_over_rows(struct buffer *out, struct csv_writer *writer, size_t count,
                           report_row_getter get_row, void *data)
{
    for (size_t i = 0; i < count && !writer->failed && !out->failed; i++) {
        json_t *row = get_row(data, i);
        writer->failed = !row;
        set_cells(writer, row);
        if (writer->cells) {
            write_row(out, writer);
        }
        json_decref(row);
    }
    return !writer->failed && !out->failed;
}

bool report_rows_csv(struct buffer *out, size_t count, report_row_getter get_row, void *data)
{
    if (count == 0) {
        buffer_puts(out, "\"id\",\"status\",\"verdict\",\"score\",\"model\",\"model_version\","
                         "\"created_at\",\"started_at\",\"finished_at\",\"duration_seconds\"\r\n");
        return !out->failed;
    }
    struct arena *arena = out->arena;
    struct csv_writer writer = {.columns = {.arena = arena},
                                .objects = {.arena = arena},
                                .name = {.arena = arena},
                                .json = {.arena = arena}};
    if (!pass_over_rows(out, &writer, count, get_row, data)) {
        return false;
    }
    writer.cells = ARENA_NEW(arena, json_t *, writer.columns.count);
    write_header(out, &writer.columns);
    return writer.cells && pass_over_rows(out, &writer, count, get_row, data);
}

static json_t *item_of_array(void *array, size_t index)
{
    return json_incref(json_array_get(array, index));
}

bool report_history_csv(struct buffer *out, const json_t *items)
{
    return report_rows_csv(out, json_array_size(items), item_of_array, (void *)items);
}
