#include "core/data/table.h"

#include <inttypes.h>
#include <math.h>
#include <unicase.h>
#include <uninorm.h>

const struct column *table_column(const struct table *table, const struct role *role)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].role == role) {
            return &table->columns[i];
        }
    }
    return NULL;
}

size_t table_column_count(const struct table *table, const struct role *role)
{
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        count += table->columns[i].role == role;
    }
    return count;
}

const struct column *table_named_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct role *role = table->columns[i].role;
        if (role->side == ROLE_PREDICTIONS_FIRST && strcmp(role->name, name) == 0) {
            return &table->columns[i];
        }
    }
    return NULL;
}

size_t column_find_outside(const struct table *table, const struct column *column, double least,
                           double greatest)
{
    if (column->least >= least && column->greatest <= greatest) {
        return table->row_count;
    }
    size_t row = 0;
    while (row < table->row_count && column->numbers[row] >= least &&
           column->numbers[row] <= greatest) {
        row++;
    }
    return row;
}

bool table_read_boolean(struct text text, double *value)
{
    *value = text_equal_any_case(text, TEXT("true")) || text_equal_any_case(text, TEXT("yes"));
    return *value == 1 || text_equal_any_case(text, TEXT("false")) ||
           text_equal_any_case(text, TEXT("no"));
}

static bool is_whole(struct text text)
{
    for (size_t i = text.data[0] == '-'; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') {
            return false;
        }
    }
    return true;
}

struct table_class table_class_of(struct text text, char point, struct number_text *digits)
{
    const char *end = text.data + text.size;
    double value;
    bool is_number =
        text.size && (number_parse(text.data, text.size, &value) ||
                      (number_scan(text.data, end, point, &value) == end && isfinite(value)) ||
                      table_read_boolean(text, &value));
    if (!is_number) {
        return (struct table_class){.name = text};
    }
    value += 0.0;
    /* Long identifiers that round to one double are still different classes. */
    if (fabs(value) >= 0x1p53 && is_whole(text)) {
        return (struct table_class){text, true, value};
    }
    *digits = number_exact(value);
    return (struct table_class){text_of(digits->text), true, value};
}

/* Whether two names are one in Unicode, and if asked but for letter case. */
static bool names_match(struct text a, struct text b, bool ignores_case)
{
    const uint8_t *first = (const uint8_t *)a.data, *second = (const uint8_t *)b.data;
    int order;
    int failed = ignores_case ? u8_casecmp(first, a.size, second, b.size, NULL, UNINORM_NFD, &order)
                              : u8_normcmp(first, a.size, second, b.size, UNINORM_NFD, &order);
    return !failed && order == 0;
}

uint32_t table_find_class(const struct table *table, struct text text)
{
    struct number_text digits;
    struct text names[] = {text_trim(text), table_class_of(text_trim(text), '.', &digits).name};
    for (size_t attempt = 0; attempt <= COUNT_OF(names); attempt++) {
        for (uint32_t i = 0; i < table->class_count; i++) {
            struct text own = table->classes[i].name;
            if (attempt < COUNT_OF(names) ? text_equal(own, names[attempt])
                                          : names_match(own, names[1], table->ignores_case)) {
                return i;
            }
        }
    }
    return CLASS_NONE;
}

/* Returns the name of the row's file. */
static const char *prefix_place(const struct column *column, size_t row, struct error *error)
{
    const struct row_places *places = column->places;
    struct row_run run = {.input = places->input};
    row = places->rows ? places->rows[row] : row;
    for (size_t i = 0; i < places->run_count && places->runs[i].row <= row; i++) {
        run = places->runs[i];
    }
    error_prefix(error, "column \"%.160s\", %s %" PRIu64, column->name, run.line ? "line" : "row",
                 (run.line ? run.line : 1) + row - run.row);
    return run.input;
}

bool table_blame_cell(const struct column *column, size_t row, struct error *error)
{
    return FAIL_WITHIN(error, "%s", prefix_place(column, row, error));
}

bool table_blame_cell_in_input(const struct column *column, size_t row, struct error *error)
{
    prefix_place(column, row, error);
    return false;
}
