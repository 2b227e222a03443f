/* A model's predictions for one image, in the same form for every protocol. */
#pragma once

#include "core/data/overlap.h"
#include "core/job/inference.h"

enum {

    ANSWER_BOX_LIMIT = 10000 /* at or above min_score; suppression is quadratic in it */
};

struct model_prediction {
    struct text label; /* NUL-terminated */
    double score;
    struct corners box; /* unused by classifiers */
};

struct model_answer {
    struct model_prediction *predictions;
    size_t count;
    double lowest_score; /* before any was dropped; infinity if there was none */
    bool is_raw_head;    /* the boxes are a YOLO model's candidates, before any suppression */
};

bool answer_create(struct arena *arena, size_t count, struct model_answer *answer,
                   struct error *error);

/* A label is a name or a whole number. The text may borrow from `value`. */
bool answer_read_label(struct arena *arena, const json_t *value, struct text *label,
                       struct error *error);

/* The name at that index of `classes`, or the number itself if `classes` is NULL. */
bool answer_label_of_index(struct arena *arena, double index, const json_t *classes,
                           struct text *label, struct error *error);

struct box_filter {
    double min_score;
    double duplicate_overlap;
    size_t max_boxes;
};

/* The job's settings. For a raw head, those that it leaves out are Ultralytics' for validation. */
struct box_filter answer_box_filter(const struct inference *inference, bool is_raw_head);

/* Renames labels, refuses what cannot be scored, drops low scores and suppresses duplicates.
 * The model's order is kept, since it breaks ties in scoring. */
bool answer_postprocess(struct arena *arena, const struct inference *inference,
                        struct model_answer *answer, struct error *error);
