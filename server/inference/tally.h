/* What became of each image in one branch, and what the job is told of it. Not thread-safe. */
#pragma once

#include "server/inference/answer.h"

enum miss {
    MISS_ABSENT,
    MISS_AMBIGUOUS,
    MISS_UNREADABLE,
    MISS_FAILED,
    MISS_NOT_SENT,
    MISS_KINDS
};

struct misses {
    size_t count;
    size_t unit; /* the first in the truth's order, so that the message repeats between runs */
    char detail[320];
};

struct tally {
    struct misses misses[MISS_KINDS];
    size_t failures_in_a_row;
    size_t boxes;
    size_t boxes_past_one; /* those that reach beyond 0..1 */
};

/* `detail` may be empty. */
void tally_miss(struct tally *tally, enum miss kind, size_t unit, const char *detail);

void tally_boxes(struct tally *tally, const struct answer *answer);

/* Why the branch cannot be scored, or NULL if it can. False when memory is short. */
bool tally_explain(struct arena *arena, const struct tally *tally, const struct dataset *units,
                   const char **reason);
