#include "core/loaders/tables/columns.h"

#include <float.h>

#include "core/loaders/tables/classes.h"

struct assembly {
    const struct context *context;
    const struct bindings *bindings;
    enum letter_case letter_case;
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

static bool fill_numbers(const struct assembly *assembly, const struct binding *binding,
                         struct column *column, struct error *error)
{
    size_t count = assembly->row_count;
    column->numbers = places_gather(assembly->context->arena, column->places, count,
                                    binding->field->numbers, sizeof(double));
    if (!column->numbers) {
        return FAIL_MEMORY(error);
    }
    struct number_range range = binding->field->range;
    if (count < binding->part->row_count) {
        range = NUMBER_RANGE_EMPTY;
        number_range_add(&range, column->numbers, count);
    }
    column->least = range.least;
    column->greatest = range.greatest;
    double greatest = column->role->type == COLUMN_BOUND ? INFINITY : DBL_MAX;
    double least = column->role->non_negative ? 0 : -greatest;
    return (!range.has_gaps && range.least >= least && range.greatest <= greatest) ||
           refuse_number(column, least, greatest, error);
}

static bool fill_times(const struct assembly *assembly, const struct binding *binding,
                       struct column *column, struct error *error)
{
    column->times = places_gather(assembly->context->arena, column->places, assembly->row_count,
                                  binding->field->times, sizeof(int64_t));
    if (!column->times) {
        return FAIL_MEMORY(error);
    }
    for (size_t row = 0; column->role->type == COLUMN_TIME && row < assembly->row_count; row++) {
        if (column->times[row] == TIME_ABSENT) {
            error_set(error, ERROR_INPUT,
                      "expected a time, but the cell is empty, null, NaN or NA");
            return table_blame_cell(column, row, error);
        }
    }
    return true;
}

static bool fill_groups(const struct assembly *assembly, const struct binding *binding,
                        struct column *column, struct error *error)
{
    struct arena *arena = assembly->context->arena;
    struct coded coded;
    return coded_start(arena, binding, column->places, assembly->row_count, &coded, error) &&
           coded_make_groups(arena, &coded, assembly->letter_case, column, error);
}

static bool fill_column(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct assembly *assembly = data;
    const struct binding *binding = &assembly->bindings->roles[index];
    struct column *column = &assembly->columns[index];
    switch (binding->role->type) {
    case COLUMN_NUMBER:
    case COLUMN_BOUND:
        return fill_numbers(assembly, binding, column, error);
    case COLUMN_TIME:
    case COLUMN_OPEN_TIME:
        return fill_times(assembly, binding, column, error);
    case COLUMN_GROUP:
        return fill_groups(assembly, binding, column, error);
    case COLUMN_TEXT: {
        struct text *texts = ARENA_NEW(assembly->context->arena, struct text, assembly->row_count);
        for (size_t row = 0; texts && row < assembly->row_count; row++) {
            texts[row] =
                binding->field
                    ->names[codes_at(binding->field->codes, places_row(column->places, row))];
        }
        return (column->texts = texts) || FAIL_MEMORY(error);
    }
    default:
        return true;
    }
}

static struct column column_of(const struct binding *binding, const struct bindings *bindings,
                               const struct pairing *pairing)
{
    return (struct column){.role = binding->role,
                           .name = binding->field->name,
                           .suffix = binding->suffix,
                           .places = pairing_places(pairing, bindings, binding->part)};
}

bool columns_make(const struct context *context, const struct config *options,
                  const struct bindings *bindings, const struct pairing *pairing,
                  struct table *table, struct error *error)
{
    struct column *columns = ARENA_NEW(context->arena, struct column, bindings->role_count);
    if (!columns) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < bindings->role_count; i++) {
        columns[i] = column_of(&bindings->roles[i], bindings, pairing);
    }
    *table = (struct table){pairing->count, columns, .column_count = bindings->role_count};
    struct assembly assembly = {context, bindings, config_choice(options, &letter_case_option),
                                pairing->count, columns};
    return parallel_for(context, bindings->role_count, fill_column, &assembly, error) &&
           classes_fill(context, bindings, assembly.letter_case, columns, table, error);
}

/* A group that the sample left out must still be known, or a check on every group would pass
 * without it: so under a sample, groups are made from all of the input's rows. */
static bool make_slice(const struct context *context, const struct load_request *request,
                       const struct binding *binding, const struct row_places *places,
                       size_t row_count, struct grouping *grouping, struct error *error)
{
    const struct part *part = binding->part;
    struct column column = {.name = binding->field->name,
                            .places = request->sample ? &part->places : places};
    struct assembly assembly = {.context = context,
                                .letter_case = config_choice(request->options, &letter_case_option),
                                .row_count = request->sample ? part->row_count : row_count};
    if (!fill_groups(&assembly, binding, &column, error)) {
        return false;
    }
    if (column.name_count > GROUP_LIMIT) {
        return FAIL_AS(
            error, ERROR_LIMIT,
            "%s: the column \"%.160s\" has %zu groups, but \"slice_by\" takes at most %d",
            places->input, column.name, column.name_count, GROUP_LIMIT);
    }
    *grouping = (struct grouping){column.codes.wide, column.names, column.name_count};
    if (request->sample) {
        grouping->groups =
            places_gather(context->arena, places, row_count, grouping->groups, sizeof(uint32_t));
    }
    return grouping->groups || FAIL_MEMORY(error);
}

bool columns_make_slices(const struct context *context, const struct load_request *request,
                         const struct bindings *bindings, const struct pairing *pairing,
                         const struct grouping **slices, struct error *error)
{
    struct grouping *groupings = ARENA_NEW(context->arena, struct grouping, request->slice_count);
    if (!groupings) {
        return FAIL_MEMORY(error);
    }
    *slices = groupings;
    for (size_t i = 0; i < request->slice_count; i++) {
        const struct binding *slice = &bindings->slices[i];
        if (!make_slice(context, request, slice, pairing_places(pairing, bindings, slice->part),
                        pairing->count, &groupings[i], error)) {
            return false;
        }
    }
    return true;
}
