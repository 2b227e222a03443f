/* Counts the images of one prediction set that have no prediction, by cause, and words the reason
 * that the run gives. Not thread-safe. */
#pragma once

#include "server/inference/answer.h"

enum missing_cause {
    MISSING_ABSENT,
    MISSING_AMBIGUOUS,
    MISSING_UNREADABLE,
    MISSING_FAILED,
    MISSING_NOT_SENT,
    MISSING_CAUSE_COUNT
};

struct missing_count {
    size_t count;
    size_t unit; /* the first in the truth's order, so that the message repeats between runs */
    char detail[sizeof((struct error *)0)->message];
};

struct missing_images {
    struct missing_count by_cause[MISSING_CAUSE_COUNT];
    size_t failures_in_a_row;
    size_t boxes;
    size_t boxes_past_one; /* those that reach beyond 0..1 */
};

/* `detail` may be empty. */
void missing_images_add(struct missing_images *missing, enum missing_cause kind, size_t unit,
                        const char *detail);

void missing_images_count_boxes(struct missing_images *missing, const struct model_answer *answer);

/* Why the prediction set cannot be scored, or NULL if it can. False when memory is short. */
bool missing_images_explain(struct arena *arena, const struct missing_images *missing,
                            const struct dataset *units, const char **reason);
