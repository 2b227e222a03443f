#include "core/data/table.h"

#include <inttypes.h>
#include <math.h>
#include <unicase.h>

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

static bool read_truth_word(struct text text, double *value)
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
                      read_truth_word(text, &value));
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

/* Whether two texts are the same but for letter case, in any script. */
static bool table_same_but_for_case(struct text a, struct text b)
{
    int order;
    return u8_casecmp((const uint8_t *)a.data, a.size, (const uint8_t *)b.data, b.size, NULL, NULL,
                      &order) == 0 &&
           order == 0;
}

uint32_t table_find_class(const struct table *table, struct text text)
{
    struct number_text digits;
    struct text name = table_class_of(text_trim(text), '.', &digits).name;
    for (uint32_t i = 0; i < table->class_count; i++) {
        struct text own = table->classes[i].name;
        if (text_equal(own, name) || (table->ignores_case && table_same_but_for_case(own, name))) {
            return i;
        }
    }
    return CLASS_NONE;
}

bool table_blame_cell(const struct column *column, size_t row, struct error *error)
{
    const struct row_places *places = column->places;
    uint64_t number = places->rows ? places->rows[row] : row;
    if (!places->first_line) {
        return FAIL_WITHIN(error, "%s: column \"%.160s\", row %" PRIu64, places->input,
                           column->name, number + 1);
    }
    /* Shifts wrap round where several rows share a line. */
    uint32_t below = (uint32_t)number + (places->line_shifts ? places->line_shifts[number] : 0);
    return FAIL_WITHIN(error, "%s: column \"%.160s\", line %" PRIu64, places->input, column->name,
                       places->first_line + below);
}
