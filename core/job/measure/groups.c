#include "core/job/measure/groups.h"

#include <stdlib.h>
#include <sys/param.h>

#include "core/data/fingerprint.h"

struct numbered_name {
    struct text name;
    uint32_t index;
};

/* Sorts the column's names, and adds their order as one more digit to each unit's group number. */
static bool add_axis(struct arena *arena, struct arena *scratch, const struct grouping *column,
                     size_t unit_count, struct slice_axis *axis, uint32_t *group_of_unit)
{
    struct numbered_name *sorted = ARENA_NEW(scratch, struct numbered_name, column->count);
    uint32_t *ranks = ARENA_NEW(scratch, uint32_t, column->count);
    struct text *names = ARENA_NEW(arena, struct text, column->count);
    if (!sorted || !ranks || !names) {
        return false;
    }
    for (uint32_t i = 0; i < column->count; i++) {
        sorted[i] = (struct numbered_name){column->names[i], i};
    }
    qsort(sorted, column->count, sizeof *sorted, text_compare_items);
    for (uint32_t rank = 0; rank < column->count; rank++) {
        ranks[sorted[rank].index] = rank;
        names[rank] = sorted[rank].name;
    }
    for (size_t unit = 0; unit < unit_count; unit++) {
        group_of_unit[unit] =
            group_of_unit[unit] * (uint32_t)column->count + ranks[column->groups[unit]];
    }
    *axis = (struct slice_axis){names, column->count};
    return true;
}

/* Quoted as in CSV where need be, or ("a & b", "c") and ("a", "b & c") would share a name. */
static void write_cell(struct buffer *name, struct text cell)
{
    if (!cell.size || (cell.data[0] != '"' && !memmem(cell.data, cell.size, " &", 2))) {
        buffer_append(name, cell);
        return;
    }
    buffer_puts(name, "\"");
    for (size_t i = 0; i < cell.size; i++) {
        buffer_append(name, cell.data[i] == '"' ? TEXT("\"\"") : (struct text){&cell.data[i], 1});
    }
    buffer_puts(name, "\"");
}

static bool name_groups(struct arena *scratch, size_t count, struct slice_groups *groups)
{
    const struct slice_axis *axes = groups->axes;
    struct buffer pair = {.arena = scratch};
    for (size_t i = 0; i < count; i++) {
        struct text name = axes[0].names[i / MAX(axes[1].count, 1)];
        if (axes[1].count) {
            pair.size = 0;
            write_cell(&pair, name);
            buffer_puts(&pair, " & ");
            write_cell(&pair, axes[1].names[i % axes[1].count]);
            name = buffer_text(&pair);
        }
        if (pair.failed || intern_add(&groups->names, name) != i) {
            return false;
        }
        size_t bytes = json_text_size(name);
        groups->name_bytes += bytes;
        groups->longest_name = MAX(bytes, groups->longest_name);
    }
    return true;
}

static bool list_units(struct arena *scratch, const struct dataset *dataset,
                       const uint32_t *group_of_unit, struct slice_groups *groups)
{
    size_t count = groups->names.count;
    struct selection *selections = ARENA_NEW(groups->names.arena, struct selection, count);
    uint32_t *units = ARENA_NEW(groups->names.arena, uint32_t, dataset->unit_count);
    uint32_t *next = ARENA_NEW(scratch, uint32_t, count);
    if (!selections || !units || !next) {
        return false;
    }
    for (size_t unit = 0; unit < dataset->unit_count; unit++) {
        next[group_of_unit[unit]]++;
    }
    for (uint32_t i = 0, start = 0; i < count; i++) {
        selections[i] = (struct selection){units + start, next[i]};
        next[i] = start;
        start += (uint32_t)selections[i].count;
    }
    for (uint32_t unit = 0; unit < dataset->unit_count; unit++) {
        units[next[group_of_unit[unit]]++] = unit;
    }
    groups->units = selections;
    return true;
}

static uint64_t fingerprint_of_groups(const struct dataset *dataset,
                                      const struct slice_groups *groups)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < groups->names.count; i++) {
        uint64_t group = hash_text(groups->names.texts[i], 0);
        for (size_t j = 0; j < groups->units[i].count; j++) {
            sum += fingerprint_of_member(dataset, selection_unit(groups->units[i], j), group);
        }
    }
    return sum;
}

bool slice_groups_build(const struct context *context, const struct dataset *dataset,
                        const struct job_slice *slice, struct slice_groups *groups,
                        struct error *error)
{
    size_t count = 1;
    for (size_t i = 0; i < slice->column_count; i++) {
        count *= dataset->slices[slice->columns[i]].count;
    }
    if (count > GROUP_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "slicing by %s makes %zu groups; the limit is %d",
                       slice->name, count, GROUP_LIMIT);
    }
    *groups = (struct slice_groups){.names.arena = context->arena};
    struct arena *scratch = arena_scratch(context->arena);
    uint32_t *group_of_unit = scratch ? ARENA_NEW(scratch, uint32_t, dataset->unit_count) : NULL;
    bool built = group_of_unit != NULL;
    for (size_t i = 0; built && i < slice->column_count; i++) {
        built = add_axis(context->arena, scratch, &dataset->slices[slice->columns[i]],
                         dataset->unit_count, &groups->axes[i], group_of_unit);
    }
    built = built && name_groups(scratch, count, groups) &&
            list_units(scratch, dataset, group_of_unit, groups);
    arena_destroy(scratch);
    groups->fingerprint = built ? fingerprint_of_groups(dataset, groups) : 0;
    return built || FAIL_MEMORY(error);
}

static struct group_range find_on_axis(struct slice_axis axis, const char *name)
{
    if (is_every(name) || !axis.count) {
        return (struct group_range){0, 1, axis.count};
    }
    struct text wanted = text_of(name);
    const struct text *found =
        bsearch(&wanted, axis.names, axis.count, sizeof wanted, text_compare_items);
    return (struct group_range){found ? (size_t)(found - axis.names) : 0, 1, found != NULL};
}

struct group_range slice_groups_named(const struct slice_groups *groups,
                                      const struct threshold *threshold)
{
    struct group_range rows = find_on_axis(groups->axes[0], threshold->groups[0]);
    if (!threshold->groups[1]) {
        return rows;
    }
    struct group_range columns = find_on_axis(groups->axes[1], threshold->groups[1]);
    size_t width = groups->axes[1].count;
    return (struct group_range){rows.first * width + columns.first,
                                is_every(threshold->groups[1]) ? 1 : width,
                                rows.count * columns.count};
}
