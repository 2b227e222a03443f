#include "core/loaders/tables/columns.h"

#include <float.h>

#include "core/loaders/tables/classes.h"

struct column_assembly {
    const struct context *context;
    const struct config *options;
    const struct binding_list *bindings;
    size_t row_count;
    struct column *columns;
};

static bool refuse_number(const struct column *column, double least, double greatest,
                          struct error *error)
{
    size_t row = 0;
    while (column->numbers[row] >= least && column->numbers[row] <= greatest) {
        row++;
    }
    double value = column->numbers[row];
    if (isnan(value)) {
        error_set(error, ERROR_INPUT, "expected a number, but the cell is empty, null, NaN or NA");
    } else if (isinf(value)) {
        error_set(error, ERROR_INPUT, "expected a finite number, but the cell is infinite");
    } else {
        error_set(error, ERROR_INPUT, "a %s cannot be negative, but the cell is %s",
                  column->role->name, number_exact(value).text);
    }
    return table_blame_cell(column, row, error);
}

static bool check_numbers(const struct binding *binding, size_t count, struct column *column,
                          struct error *error)
{
    struct number_range range = binding->column->range;
    if (count < binding->input->row_count) {
        range = NUMBER_RANGE_EMPTY;
        number_range_add(&range, column->numbers, count);
    }
    column->least = range.least;
    column->greatest = range.greatest;
    column->is_float32 = binding->column->is_float32;
    double greatest = column->role->type == COLUMN_BOUND ? INFINITY : DBL_MAX;
    double least = column->role->non_negative ? 0 : -greatest;
    return (!range.has_missing && range.least >= least && range.greatest <= greatest) ||
           refuse_number(column, least, greatest, error);
}

static bool check_times(size_t count, const struct column *column, struct error *error)
{
    for (size_t row = 0; column->role->type == COLUMN_TIME && row < count; row++) {
        if (column->times[row] == TIME_ABSENT) {
            error_set(error, ERROR_INPUT,
                      "expected a time, but the cell is empty, null, NaN or NA");
            return table_blame_cell(column, row, error);
        }
    }
    return true;
}

static bool check_texts(size_t count, const struct column *column, struct error *error)
{
    for (size_t row = 0; row < count; row++) {
        if (text_utf8_prefix(column->texts[row]) < column->texts[row].size) {
            error_set(error, ERROR_INPUT,
                      "the cell is not UTF-8 text: name the file's \"encoding\", such as "
                      "\"windows-1252\"");
            return table_blame_cell(column, row, error);
        }
    }
    return true;
}

static bool fill_column(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct column_assembly *assembly = data;
    const struct binding *binding = &assembly->bindings->items[index];
    struct column *column = &assembly->columns[index];
    enum column_type type = binding->role->type;
    size_t count = assembly->row_count;
    if (type == COLUMN_CLASS || type == COLUMN_CLASS_SET) {
        return true;
    }
    if (type == COLUMN_GROUP) {
        return groups_fill(assembly->context, assembly->options, binding, count, column, error);
    }
    const void *values =
        places_gather(assembly->context->arena, column->places, count, binding->column->values,
                      type == COLUMN_TEXT ? sizeof(struct text) : sizeof(double));
    if (!values) {
        return FAIL_MEMORY(error);
    }
    if (type == COLUMN_TEXT) {
        column->texts = values;
        return check_texts(count, column, error);
    }
    if (type == COLUMN_TIME || type == COLUMN_OPEN_TIME) {
        column->times = values;
        return check_times(count, column, error);
    }
    column->numbers = values;
    return check_numbers(binding, count, column, error);
}

bool columns_make(const struct context *context, const struct config *options,
                  const struct bindings *bindings, const struct joined_rows *rows,
                  struct table *table, struct error *error)
{
    const struct binding_list *list = rows ? &bindings->roles : &bindings->history_roles;
    struct column *columns = ARENA_NEW(context->arena, struct column, list->count);
    if (!columns || !table) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < list->count; i++) {
        const struct binding *binding = &list->items[i];
        columns[i] = (struct column){.role = binding->role,
                                     .name = binding->column->name,
                                     .suffix = binding->suffix,
                                     .places = rows ? joined_places(rows, bindings, binding->input)
                                                    : &binding->input->places};
    }
    *table = (struct table){rows ? rows->count : bindings->history->row_count, columns,
                            .column_count = list->count};
    struct column_assembly assembly = {context, options, list, table->row_count, columns};
    return parallel_for(context, list->count, fill_column, &assembly, error) &&
           classes_fill(context, options, list, columns, table, error);
}

bool columns_make_history(const struct context *context, const struct config *options,
                          const struct bindings *bindings, const struct table **history,
                          struct error *error)
{
    struct table *table = bindings->history ? ARENA_NEW(context->arena, struct table, 1) : NULL;
    *history = table;
    return !bindings->history || columns_make(context, options, bindings, NULL, table, error);
}

/* Groups are made from all of the input's rows, and then follow the table's. So a group that was
 * dropped is still known, and a check on every group cannot pass without it. */
static bool select_rows(struct arena *arena, const struct row_places *places, size_t count,
                        struct grouping *grouping, struct error *error)
{
    grouping->groups = places_gather(arena, places, count, grouping->groups, sizeof(uint32_t));
    return grouping->groups || FAIL_MEMORY(error);
}

bool columns_make_groupings(const struct context *context, const struct config *options,
                            const struct bindings *bindings, const struct joined_rows *rows,
                            struct dataset *dataset, struct error *error)
{
    struct grouping *slices = ARENA_NEW(context->arena, struct grouping, bindings->slices.count);
    if (!slices) {
        return FAIL_MEMORY(error);
    }
    dataset->slices = slices;
    for (size_t i = 0; i < bindings->slices.count; i++) {
        const struct binding *slice = &bindings->slices.items[i];
        const struct row_places *places = joined_places(rows, bindings, slice->input);
        if (!groups_of_input(context, options, slice, &slices[i], error) ||
            !select_rows(context->arena, places, rows->count, &slices[i], error)) {
            return false;
        }
        if (slices[i].count > GROUP_LIMIT) {
            return FAIL_AS(
                error, ERROR_LIMIT,
                "%s: the column \"%.160s\" has %zu groups, but \"slice_by\" takes at most %d",
                places->input, slice->column->name, slices[i].count, GROUP_LIMIT);
        }
    }
    const struct binding *clusters = &bindings->clusters;
    if (!rows->clusters.groups) {
        return true;
    }
    dataset->clusters = rows->clusters;
    dataset->cluster_column =
        (clusters->column ? clusters->column : bindings->truth_ids.keys)->name;
    return select_rows(context->arena, joined_places(rows, bindings, clusters->input), rows->count,
                       &dataset->clusters, error);
}
