#include "core/job/measure/fingerprint.h"

#include "core/base/hash.h"

enum {
    IDENTIFIED_UNIT_LIMIT = 100000 /* past this, a loader may have dropped the ids */
};

static bool goes_by_ids(const struct dataset *dataset)
{
    return dataset->unit_count <= IDENTIFIED_UNIT_LIMIT && !dataset->ids_dropped;
}

static uint64_t hash_member(const struct dataset *dataset, size_t unit, uint64_t group)
{
    if (!goes_by_ids(dataset)) {
        return group;
    }
    return dataset->ids ? hash_text(dataset->ids[unit], group) : hash_integer(unit, group);
}

uint64_t fingerprint_of_groups(const struct dataset *dataset, struct partition partition)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < partition.count; i++) {
        struct selection members = partition.groups[i].selection;
        uint64_t group = hash_text(partition.groups[i].name, 0);
        for (size_t j = 0; j < members.count; j++) {
            sum += hash_member(dataset, selection_unit(members, j), group);
        }
    }
    return sum;
}

static bool is_required(const struct job_metric *spec, const struct role *role)
{
    for (const char *const *name = spec->family->required_columns; name && *name; name++) {
        if (strcmp(*name, role->name) == 0) {
            return true;
        }
    }
    return false;
}

uint64_t fingerprint_of_truth(const struct dataset *dataset, const struct job_metric *spec)
{
    const struct table *table = dataset->kind == DATA_TABLE ? dataset->content : NULL;
    uint64_t sum = dataset->truth_fingerprint;
    for (size_t i = 0; table && i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->role->type != COLUMN_GROUP || !is_required(spec, column->role)) {
            continue;
        }
        for (size_t row = 0; row < table->row_count; row++) {
            struct text name = column->names[codes_at(column->codes, row)];
            sum += hash_member(dataset, row, hash_text(name, 0));
        }
    }
    return sum;
}
