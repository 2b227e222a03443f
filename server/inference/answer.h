/* A model's predictions for one image, in the same form for every protocol. */
#pragma once

#include "core/data/overlap.h"
#include "core/job/inference.h"

enum {
    ANSWER_BYTE_LIMIT = 8 << 20,
    ANSWER_BOX_LIMIT = 10000 /* at or above the score floor; suppression is quadratic in it */
};

struct model_prediction {
    struct text label; /* NUL-terminated */
    double score;
    struct corners box; /* in the upright image's pixels; unused by classifiers */
};

struct model_answer {
    struct model_prediction *predictions;
    size_t count;
    double lowest_score; /* before any was dropped; infinity if there was none */
};

bool answer_create(struct arena *arena, size_t count, struct model_answer *answer,
                   struct error *error);

/* A label is a name, or a whole number that is looked up in `classes` if there are any. The text
 * may borrow from either. */
bool answer_read_label(struct arena *arena, const json_t *value, const json_t *classes,
                       struct text *label, struct error *error);

/* Renames labels, refuses what cannot be scored, applies the score floor and suppresses duplicates.
 * The model's order is kept, since it breaks ties in scoring. */
bool answer_postprocess(struct arena *arena, const struct inference *inference,
                        struct model_answer *answer, struct error *error);
