/* The rates at which a binary model flags the rows of each group. */
#pragma once

#include "core/metrics/classification/problem.h"

extern const struct role role_group;

enum group_rate {
    SELECTION_RATE,
    TRUE_POSITIVE_RATE,
    FALSE_POSITIVE_RATE
};

struct group {
    struct text name;
    double weights[2][2]; /* by whether the label is positive, then the decision */
};

/* Only the groups that have rows. */
struct groups {
    const struct group *groups;
    size_t count;
};

/* If the problem does not read labels, only the selection rate means anything. */
bool groups_get(const struct scope *scope, const struct problem *problem,
                const struct groups **groups, struct error *error);

struct score group_rate(const struct group *group, enum group_rate rate);

extern const struct detail selection_rates_detail;
extern const struct detail error_rates_detail;
