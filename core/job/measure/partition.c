#include "core/job/measure/partition.h"

#include <stdlib.h>

#include "core/job/measure/fingerprint.h"

struct named_group {
    struct text name;
    uint32_t index;
};

/* One column's groups, in order of name. */
struct axis {
    const uint32_t *groups;
    struct named_group *sorted;
    uint32_t *ranks; /* by the grouping's index */
    size_t count;
};

static bool build_axis(struct arena *arena, const struct dataset *dataset, size_t column,
                       bool is_sampled, struct axis *axis)
{
    const struct grouping *grouping = &dataset->slices[column];
    axis->groups = grouping->groups;
    axis->sorted = ARENA_NEW(arena, struct named_group, grouping->count);
    axis->ranks = ARENA_NEW(arena, uint32_t, grouping->count);
    if (!axis->sorted || !axis->ranks) {
        return false;
    }
    for (size_t unit = 0; unit < dataset->unit_count; unit++) {
        axis->ranks[grouping->groups[unit]] = 1;
    }
    for (uint32_t i = 0; i < grouping->count; i++) {
        if (axis->ranks[i] || is_sampled) {
            axis->sorted[axis->count++] = (struct named_group){grouping->names[i], i};
        }
    }
    qsort(axis->sorted, axis->count, sizeof *axis->sorted, text_compare_items);
    for (uint32_t rank = 0; rank < axis->count; rank++) {
        axis->ranks[axis->sorted[rank].index] = rank;
    }
    return true;
}

static size_t group_of(const struct axis *axes, size_t axis_count, size_t unit)
{
    size_t first = axes[0].ranks[axes[0].groups[unit]];
    return axis_count == 1 ? first : first * axes[1].count + axes[1].ranks[axes[1].groups[unit]];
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

static bool name_group(struct arena *arena, const struct axis *axes, size_t axis_count,
                       size_t index, struct group *group)
{
    if (axis_count == 1) {
        group->name = group->cells[0] = axes[0].sorted[index].name;
        return true;
    }
    group->cells[0] = axes[0].sorted[index / axes[1].count].name;
    group->cells[1] = axes[1].sorted[index % axes[1].count].name;
    struct buffer name = {.arena = arena};
    write_cell(&name, group->cells[0]);
    buffer_puts(&name, " & ");
    write_cell(&name, group->cells[1]);
    group->name = buffer_text(&name);
    return !name.failed;
}

static bool fill_groups(struct arena *arena, size_t unit_count, const struct axis *axes,
                        size_t axis_count, struct partition *partition)
{
    struct group *groups = ARENA_NEW(arena, struct group, partition->count);
    uint32_t *units = ARENA_NEW(arena, uint32_t, unit_count);
    uint32_t *places = ARENA_NEW(arena, uint32_t, partition->count);
    if (!groups || !units || !places) {
        return false;
    }
    for (size_t unit = 0; unit < unit_count; unit++) {
        places[group_of(axes, axis_count, unit)]++;
    }
    for (uint32_t i = 0, start = 0; i < partition->count; i++) {
        groups[i].selection = (struct selection){units + start, places[i]};
        places[i] = start;
        start += (uint32_t)groups[i].selection.count;
        if (!name_group(arena, axes, axis_count, i, &groups[i])) {
            return false;
        }
    }
    for (uint32_t unit = 0; unit < unit_count; unit++) {
        units[places[group_of(axes, axis_count, unit)]++] = unit;
    }
    partition->groups = groups;
    return true;
}

bool partition_build(const struct context *context, const struct dataset *dataset,
                     const struct slicing *slicing, bool is_sampled, struct partition *partition,
                     struct error *error)
{
    struct axis axes[SLICING_COLUMN_LIMIT] = {0};
    size_t axis_count = slicing->column_count > 1 ? 2 : 1;
    partition->count = 1;
    for (size_t i = 0; i < axis_count; i++) {
        if (!build_axis(context->arena, dataset, slicing->columns[i], is_sampled, &axes[i])) {
            return FAIL_MEMORY(error);
        }
        partition->count *= axes[i].count;
    }
    if (partition->count > GROUP_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "slicing by %s makes %zu groups; the limit is %d",
                       slicing->name, partition->count, GROUP_LIMIT);
    }
    if (!fill_groups(context->arena, dataset->unit_count, axes, axis_count, partition)) {
        return FAIL_MEMORY(error);
    }
    partition->fingerprint = fingerprint_of_groups(dataset, *partition);
    return true;
}

bool group_is_covered(const struct group *group, const struct threshold *threshold)
{
    return name_covers(threshold->groups[0], group->cells[0]) &&
           (!threshold->groups[1] || name_covers(threshold->groups[1], group->cells[1]));
}
