/* The rates at which a binary model flags the rows of each group. */
#pragma once

#include "core/metrics/classification/task.h"

extern const struct role role_group;

enum group_rate {
    SELECTION_RATE,
    TRUE_POSITIVE_RATE,
    FALSE_POSITIVE_RATE
};

struct group_counts {
    struct text name;
    double weights[2][2]; /* by whether the label is positive, then the decision */
};

/* Only the groups that have rows. */
struct fairness_groups {
    const struct group_counts *groups;
    size_t count;
};

/* If the task does not read labels, only the selection rate means anything. */
bool groups_get(const struct scope *scope, const struct class_task *task,
                const struct fairness_groups **groups, struct error *error);

struct score group_rate(const struct group_counts *group, enum group_rate rate);

extern const struct detail selection_rates_detail;
extern const struct detail error_rates_detail;
