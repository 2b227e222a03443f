#include "server/inference/answer.h"

#include <math.h>
#include <stdlib.h>

/* Far beyond any image, and small enough for areas to stay finite. */
#define COORDINATE_LIMIT 1e9

bool answer_create(struct arena *arena, size_t count, struct model_answer *answer,
                   struct error *error)
{
    *answer = (struct model_answer){ARENA_NEW(arena, struct model_prediction, count), count,
                                    INFINITY, false};
    return answer->predictions || FAIL_MEMORY(error);
}

bool answer_label_of_index(struct arena *arena, double index, const json_t *classes,
                           struct text *label, struct error *error)
{
    if (index != trunc(index) || fabs(index) >= 0x1p53) {
        return FAIL(error, "the label is not a name or a whole number");
    }
    if (!classes) {
        const char *digits = arena_printf(arena, "%lld", (long long)index);
        *label = text_of(digits ? digits : "");
        return digits || FAIL_MEMORY(error);
    }
    *label = json_text(index >= 0 ? json_array_get(classes, (size_t)index) : NULL);
    return label->data || FAIL(error, "the label %.0f is not an index of the %zu \"classes\"",
                               index, json_array_size(classes));
}

bool answer_read_label(struct arena *arena, const json_t *value, struct text *label,
                       struct error *error)
{
    *label = json_text(value);
    return label->size > 0 ||
           answer_label_of_index(arena, json_is_number(value) ? json_number_value(value) : NAN,
                                 NULL, label, error);
}

struct box_filter answer_box_filter(const struct inference *inference, bool is_raw_head)
{
    struct box_filter filter = {inference->min_score, inference->duplicate_overlap, SIZE_MAX};
    if (is_raw_head) {
        filter.min_score = isfinite(filter.min_score) ? filter.min_score : 0.001;
        filter.duplicate_overlap =
            isfinite(filter.duplicate_overlap) ? filter.duplicate_overlap : 0.7;
        filter.max_boxes = 300;
    }
    return filter;
}

static bool check_box(struct corners box, struct error *error)
{
    if (!(box.left <= box.right && box.top <= box.bottom)) {
        return FAIL(error, "a box runs backwards, from (%g, %g) to (%g, %g): check its format",
                    box.left, box.top, box.right, box.bottom);
    }
    if (fmin(box.left, box.top) < -COORDINATE_LIMIT ||
        fmax(box.right, box.bottom) > COORDINATE_LIMIT) {
        return FAIL(error, "a box lies more than %g pixels away", COORDINATE_LIMIT);
    }
    return true;
}

/* By falling score, then in the model's order. */
static int compare_scores(const void *left, const void *right)
{
    const struct model_prediction *a = *(struct model_prediction *const *)left;
    const struct model_prediction *b = *(struct model_prediction *const *)right;
    int order = (a->score < b->score) - (a->score > b->score);
    return order != 0 ? order : (a > b) - (a < b);
}

static bool repeats(struct model_prediction *const *kept, size_t count,
                    const struct model_prediction *candidate, double limit)
{
    for (size_t i = 0; i < count; i++) {
        if (corners_iou(kept[i]->box, candidate->box) > limit &&
            text_equal(kept[i]->label, candidate->label)) {
            return true;
        }
    }
    return false;
}

/* Greedy suppression, as torchvision's batched_nms: duplicates get a score of NaN. */
static bool mark_duplicates(struct arena *arena, const struct model_answer *answer,
                            struct box_filter filter)
{
    struct model_prediction **ranked = ARENA_NEW(arena, struct model_prediction *, answer->count);
    if (!ranked) {
        return false;
    }
    for (size_t i = 0; i < answer->count; i++) {
        ranked[i] = &answer->predictions[i];
    }
    qsort(ranked, answer->count, sizeof *ranked, compare_scores);
    size_t kept = 0;
    for (size_t i = 0; i < answer->count; i++) {
        if (kept == filter.max_boxes ||
            repeats(ranked, kept, ranked[i], filter.duplicate_overlap)) {
            ranked[i]->score = NAN;
        } else {
            ranked[kept++] = ranked[i];
        }
    }
    return true;
}

/* NaN is below any floor. */
static void drop_below(struct model_answer *answer, double floor)
{
    size_t kept = 0;
    for (size_t i = 0; i < answer->count; i++) {
        if (answer->predictions[i].score >= floor) {
            answer->predictions[kept++] = answer->predictions[i];
        }
    }
    answer->count = kept;
}

static bool rename_labels(struct arena *arena, const json_t *map, const struct model_answer *answer,
                          struct error *error)
{
    for (size_t i = 0; map && i < answer->count; i++) {
        struct text *label = &answer->predictions[i].label;
        const json_t *target = json_object_get(map, label->data);
        if (target && !answer_read_label(arena, target, label, error)) {
            return false;
        }
    }
    return true;
}

bool answer_postprocess(struct arena *arena, const struct inference *inference,
                        struct model_answer *answer, struct error *error)
{
    if (!rename_labels(arena, inference->label_map, answer, error)) {
        return false;
    }
    if (!inference->detects) {
        return answer->count > 0 || FAIL(error, "it names no class");
    }
    for (size_t i = 0; !answer->is_raw_head && i < answer->count; i++) {
        answer->lowest_score = fmin(answer->lowest_score, answer->predictions[i].score);
    }
    struct box_filter filter = answer_box_filter(inference, answer->is_raw_head);
    drop_below(answer, filter.min_score);
    if (!answer->is_raw_head && answer->count > ANSWER_BOX_LIMIT) {
        return FAIL(error, "it has %zu boxes and the limit is %d: set \"min_score\"", answer->count,
                    ANSWER_BOX_LIMIT);
    }
    for (size_t i = 0; i < answer->count; i++) {
        if (!check_box(answer->predictions[i].box, error)) {
            return false;
        }
    }
    if (isfinite(filter.duplicate_overlap)) {
        if (!mark_duplicates(arena, answer, filter)) {
            return FAIL_MEMORY(error);
        }
        drop_below(answer, -INFINITY);
    }
    return true;
}
