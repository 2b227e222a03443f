/* RFC 4180 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe, as OWASP
 * advises; numbers stay numbers. */
#include "core/base/intern.h"
#include "server/reports/reports.h"

struct csv_writer {
    struct intern columns;
    struct buffer name;   /* the dotted path of the current value */
    const json_t **cells; /* one row, by column; NULL while the columns are being found */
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

static void write_cell(struct buffer *out, const json_t *value)
{
    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (json_is_array(value)) {
        struct buffer text = {.arena = out->arena};
        json_write(&text, value, 0);
        out->failed |= text.failed;
        write_text(out, buffer_text(&text).data);
    } else if (value && !json_is_null(value)) {
        json_write(out, value, 0);
    }
}

static void flatten(struct csv_writer *writer, json_t *object)
{
    size_t depth = writer->name.size;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (depth == 0 && strcmp(key, "links") == 0) {
            continue;
        }
        buffer_printf(&writer->name, "%s%s", depth > 0 ? "." : "", key);
        if (json_is_object(value)) {
            flatten(writer, value);
        } else {
            uint32_t column = intern_add(&writer->columns, buffer_text(&writer->name));
            writer->failed |= column == INTERN_NONE || writer->name.failed;
            if (writer->cells && !writer->failed) {
                writer->cells[column] = value;
            }
        }
        writer->name.size = depth;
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
        write_cell(out, writer->cells[column]);
        buffer_puts(out, column + 1 < writer->columns.count ? "," : "\r\n");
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
        flatten(writer, row);
        if (writer->cells && !writer->failed) {
            write_row(out, writer);
        }
        json_decref(row);
    }
    return !writer->failed && !out->failed;
}

bool report_rows_csv(struct buffer *out, size_t count, report_row_getter get_row, void *data)
{
    struct csv_writer writer = {.columns = {.arena = out->arena}, .name = {.arena = out->arena}};
    if (!pass_over_rows(out, &writer, count, get_row, data)) {
        return false;
    }
    writer.cells = ARENA_NEW(out->arena, const json_t *, writer.columns.count);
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
