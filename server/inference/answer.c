#include "server/inference/answer.h"

#include <math.h>
#include <stdlib.h>

/* Far beyond any image, and small enough for areas to stay finite. */
#define COORDINATE_LIMIT 1e9

bool answer_create(struct arena *arena, size_t count, struct model_answer *answer,
                   struct error *error)
{
    *answer =
        (struct model_answer){ARENA_NEW(arena, struct model_prediction, count), count, INFINITY};
    return answer->predictions || FAIL_MEMORY(error);
}

bool answer_read_label(struct arena *arena, const json_t *value, const json_t *classes,
                       struct text *label, struct error *error)
{
    double index = json_number_value(value);
    if (json_is_number(value) && index == trunc(index) && fabs(index) < 0x1p53) {
        if (!classes) {
            const char *digits = arena_printf(arena, "%lld", (long long)index);
            *label = text_of(digits ? digits : "");
            return digits || FAIL_MEMORY(error);
        }
        value = index >= 0 ? json_array_get(classes, (size_t)index) : NULL;
        if (!value) {
            return FAIL(error, "the label %.0f is not an index of the %zu \"classes\"", index,
                        json_array_size(classes));
        }
    }
    *label = json_text(value);
    return label->size > 0 || FAIL(error, "the label is not a name or a whole number");
}

static bool check_box(struct corners box, struct error *error)
{
    if (!(box.left <= box.right && box.top <= box.bottom)) {
        return FAIL(error, "a box runs backwards, from (%g, %g) to (%g, %g)", box.left, box.top,
                    box.right, box.bottom);
    }
    if (fmin(box.left, box.top) < -COORDINATE_LIMIT ||
        fmax(box.right, box.bottom) > COORDINATE_LIMIT) {
        return FAIL(error, "a box lies more than %g pixels away", COORDINATE_LIMIT);
    }
    return true;
}

/* By class, then falling score, then the model's order. */
static int compare_ranks(const void *left, const void *right)
{
    const struct model_prediction *a = *(struct model_prediction *const *)left;
    const struct model_prediction *b = *(struct model_prediction *const *)right;
    int order = text_compare(a->label, b->label);
    if (order == 0) {
        order = (a->score < b->score) - (a->score > b->score);
    }
    return order != 0 ? order : (a > b) - (a < b);
}

static bool repeats(struct model_prediction *const *kept, size_t count, struct corners box,
                    double limit)
{
    for (size_t i = 0; i < count; i++) {
        if (corners_iou(kept[i]->box, box) > limit) {
            return true;
        }
    }
    return false;
}

/* Greedy suppression, as torchvision's batched_nms: duplicates get a score of NaN. */
static bool mark_duplicates(struct arena *arena, const struct model_answer *answer, double limit)
{
    struct model_prediction **ranked = ARENA_NEW(arena, struct model_prediction *, answer->count);
    struct model_prediction **kept = ARENA_NEW(arena, struct model_prediction *, answer->count);
    if (!ranked || !kept) {
        return false;
    }
    for (size_t i = 0; i < answer->count; i++) {
        ranked[i] = &answer->predictions[i];
    }
    qsort(ranked, answer->count, sizeof *ranked, compare_ranks);
    size_t kept_count = 0;
    for (size_t i = 0; i < answer->count; i++) {
        if (i > 0 && !text_equal(ranked[i]->label, ranked[i - 1]->label)) {
            kept_count = 0;
        }
        if (repeats(kept, kept_count, ranked[i]->box, limit)) {
            ranked[i]->score = NAN;
        } else {
            kept[kept_count++] = ranked[i];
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
        if (target && !answer_read_label(arena, target, NULL, label, error)) {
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
    for (size_t i = 0; i < answer->count; i++) {
        answer->lowest_score = fmin(answer->lowest_score, answer->predictions[i].score);
    }
    drop_below(answer, inference->min_score);
    if (answer->count > ANSWER_BOX_LIMIT) {
        return FAIL(error, "it has %zu boxes and the limit is %d: set \"min_score\"", answer->count,
                    ANSWER_BOX_LIMIT);
    }
    for (size_t i = 0; i < answer->count; i++) {
        if (!check_box(answer->predictions[i].box, error)) {
            return false;
        }
    }
    if (isfinite(inference->duplicate_overlap)) {
        if (!mark_duplicates(arena, answer, inference->duplicate_overlap)) {
            return FAIL_MEMORY(error);
        }
        drop_below(answer, -INFINITY);
    }
    return true;
}
