/* RFC 4180 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe, as OWASP
 * advises; numbers stay numbers. */
#include "core/base/intern.h"
#include "server/reports/reports.h"

struct sheet {
    struct intern columns;
    struct buffer name;   /* the dotted path of the value in hand */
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

static void flatten(struct sheet *sheet, json_t *object)
{
    size_t depth = sheet->name.size;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (depth == 0 && strcmp(key, "links") == 0) {
            continue;
        }
        buffer_printf(&sheet->name, "%s%s", depth > 0 ? "." : "", key);
        if (json_is_object(value)) {
            flatten(sheet, value);
        } else {
            uint32_t column = intern_add(&sheet->columns, buffer_text(&sheet->name));
            sheet->failed |= column == INTERN_NONE || sheet->name.failed;
            if (sheet->cells && !sheet->failed) {
                sheet->cells[column] = value;
            }
        }
        sheet->name.size = depth;
    }
}

bool report_history_csv(struct buffer *out, const json_t *items)
{
    struct sheet sheet = {.columns = {.arena = out->arena}, .name = {.arena = out->arena}};
    for (size_t i = 0; i < json_array_size(items); i++) {
        flatten(&sheet, json_array_get(items, i));
    }
    size_t width = sheet.columns.count;
    sheet.cells = ARENA_NEW(out->arena, const json_t *, width);
    if (!sheet.cells || sheet.failed) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        write_text(out, sheet.columns.texts[column].data);
        buffer_puts(out, column + 1 < width ? "," : "\r\n");
    }
    for (size_t i = 0; i < json_array_size(items) && !out->failed; i++) {
        flatten(&sheet, json_array_get(items, i));
        for (size_t column = 0; column < width; column++) {
            write_cell(out, sheet.cells[column]);
            buffer_puts(out, column + 1 < width ? "," : "\r\n");
            sheet.cells[column] = NULL;
        }
    }
    return !out->failed && !sheet.failed;
}
