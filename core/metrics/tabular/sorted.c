#include "core/metrics/tabular/sorted.h"

#include "core/base/sort.h"

struct sort_request {
    const double *column;
    struct selection selection;
    size_t keeps_rows;
};

struct sorted_rows {
    size_t count;
    double *values;
    uint32_t *rows;
};

static bool build_sorted(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    const struct sort_request *request = key;
    struct arena *arena = scope->context->arena;
    size_t count = request->selection.count;
    struct sorted_rows *cached = ARENA_NEW(arena, struct sorted_rows, 1);
    double *values = ARENA_NEW(arena, double, count);
    uint32_t *rows = request->keeps_rows ? ARENA_NEW(arena, uint32_t, count) : NULL;
    if (!cached || !values || (request->keeps_rows && !rows)) {
        return FAIL_MEMORY(error);
    }
    for (size_t position = 0; position < count; position++) {
        size_t row = selection_unit(request->selection, position);
        values[position] = request->column[row];
        if (rows) {
            rows[position] = (uint32_t)row;
        }
    }
    *cached = (struct sorted_rows){count, values, rows};
    *shared = cached;
    return sort_by_numbers(scope->context, values, rows, count, error);
}

bool sorted_column_get(const struct scope *scope, const struct weighted_rows *rows,
                       const double *column, struct sorted_column *sorted, struct error *error)
{
    struct sort_request request = {column, rows->selection, rows->resample_counts != NULL};
    const struct sorted_rows *cached;
    if (!SCOPE_CACHED(scope, CACHE_SELECTION, build_sorted, request, &cached, error)) {
        return false;
    }
    *sorted = (struct sorted_column){cached->count, cached->values, cached->count, NULL};
    if (!rows->resample_counts) {
        return true;
    }
    uint32_t *ends = ARENA_NEW(scope->context->arena, uint32_t, cached->count);
    if (!ends) {
        return FAIL_MEMORY(error);
    }
    uint32_t size = 0;
    for (size_t i = 0; i < cached->count; i++) {
        size += rows->resample_counts[cached->rows[i]];
        ends[i] = size;
    }
    sorted->size = size;
    sorted->ends = ends;
    return true;
}

double sorted_column_at(const struct sorted_column *sorted, size_t position)
{
    if (!sorted->ends) {
        return sorted->values[position];
    }
    size_t index = 0;
    for (size_t left = sorted->count; left > 1; left -= left / 2) {
        index += sorted->ends[index + left / 2 - 1] <= position ? left / 2 : 0;
    }
    return sorted->values[index];
}

double sorted_column_quantile(const struct sorted_column *sorted, double level)
{
    double place = level * (double)(sorted->size - 1);
    size_t below = (size_t)place;
    double value = sorted_column_at(sorted, below);
    if (below + 1 < sorted->size) {
        value += (sorted_column_at(sorted, below + 1) - value) * (place - (double)below);
    }
    return value;
}

void sorted_find_bins(const double *edges, uint32_t bin_count, const double *values, size_t count,
                      uint32_t *restrict bins)
{
    memset(bins, 0, count * sizeof *bins);
    for (uint32_t left = bin_count; left > 1; left -= left / 2) {
        for (size_t i = 0; i < count; i++) {
            bins[i] += (uint32_t)(edges[bins[i] + left / 2] < values[i]) * (left / 2);
        }
    }
}

static bool sort_rows_by(const struct context *context, const struct column *column, uint32_t *rows,
                         size_t count, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    uint64_t *keys = ARENA_NEW(scratch.arena, uint64_t, count);
    for (size_t i = 0; keys && i < count; i++) {
        keys[i] = column->role->type == COLUMN_GROUP ? codes_at(column->codes, rows[i])
                                                     : sort_key_of_integer(column->times[rows[i]]);
    }

    bool done = keys ? sort_by_keys(&scratch, keys, rows, count, error) : FAIL_MEMORY(error);
    arena_destroy(scratch.arena);
    return done;
}

/* A counting sort, which needs no keys and so a third of the memory. */
static bool place_by_group(const struct weighted_rows *rows, const struct column *group,
                           uint32_t *ordered, struct error *error)
{
    uint32_t *next = ARENA_NEW(rows->context->arena, uint32_t, group->name_count + 1);
    if (!next) {
        return FAIL_MEMORY(error);
    }
    for (size_t position = 0; position < rows->selection.count; position++) {
        next[codes_at(group->codes, selection_unit(rows->selection, position)) + 1]++;
    }
    for (size_t code = 1; code < group->name_count; code++) {
        next[code] += next[code - 1];
    }
    for (size_t position = 0; position < rows->selection.count; position++) {
        size_t row = selection_unit(rows->selection, position);
        ordered[next[codes_at(group->codes, row)]++] = (uint32_t)row;
    }
    return true;
}

/* Most files have each group's rows in time order, which saves the slower of the two sorts. */
static bool is_in_time_order(const struct column *group, const struct column *time,
                             const uint32_t *rows, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (time->times[rows[i - 1]] > time->times[rows[i]] &&
            (!group || codes_at(group->codes, rows[i - 1]) == codes_at(group->codes, rows[i]))) {
            return false;
        }
    }
    return true;
}

bool sorted_by_group_and_time(const struct weighted_rows *rows, const struct column *group,
                              const struct column *time, const uint32_t **ordered,
                              struct error *error)
{
    size_t count = rows->selection.count;
    uint32_t *units = ARENA_NEW(rows->context->arena, uint32_t, count);
    if (!units) {
        return FAIL_MEMORY(error);
    }
    for (size_t position = 0; position < count; position++) {
        units[position] = (uint32_t)selection_unit(rows->selection, position);
    }
    *ordered = units;
    if (group &&
        !(group->name_count <= count ? place_by_group(rows, group, units, error)
                                     : sort_rows_by(rows->context, group, units, count, error))) {
        return false;
    }
    if (!time || is_in_time_order(group, time, units, count)) {
        return true;
    }
    return sort_rows_by(rows->context, time, units, count, error) &&
           (!group || sort_rows_by(rows->context, group, units, count, error));
}
