/* Hashes which unit is in which group. Runs store the sums, so this must never change. */
#pragma once

#include "core/base/hash.h"
#include "core/data/dataset.h"

enum {
    IDENTIFIED_UNIT_LIMIT = 100000 /* past this, a loader may have dropped the ids */
};

/* `group` is the hash of the group's name. A large dataset goes by its groups' sizes alone. */
static inline uint64_t fingerprint_of_member(const struct dataset *dataset, size_t unit,
                                             uint64_t group)
{
    if (dataset->unit_count > IDENTIFIED_UNIT_LIMIT || dataset->ids_dropped) {
        return group;
    }
    return dataset->ids ? hash_text(dataset->ids[unit], group) : hash_integer(unit, group);
}
