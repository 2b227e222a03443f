/* Turns the output tensors of the Open Inference Protocol into predictions. The job names the
 * tensors, and their shapes say which of the known layouts the model uses. */
#include <assert.h>
#include <math.h>

#include "server/inference/output_tensors.h"

enum {
    BOX_NUMBERS = 4,
    SCORED_BOX_NUMBERS = 5,
    LABELLED_BOX_NUMBERS = 6,
    MIN_HEAD_ANCHORS = 21 /* those of a YOLO model's smallest input, 32 by 32 */
};

/* Normalized boxes overshoot the image a little, and pixels by far more. */
#define NORMALIZED_LIMIT 4.0

/* ONNX Runtime's sigmoid is approximate, and can fall just outside 0..1. */
static bool is_probability(double score)
{
    return fabs(score - 0.5) <= 0.5 + 1e-5;
}

static const char DETECTOR_LAYOUTS[] =
    "Assay reads [N, 4] boxes beside N scores, [N, 5] boxes with their score beside N labels, "
    "[N, 6] boxes with their score and label, and a raw YOLO head of [1, 4 + classes, N]";
static const char CLASSIFIER_LAYOUTS[] =
    "Assay reads one score for each class, N scores beside N labels, and one sigmoid";

/* The tensors that the job names; NULL for those that it does not. */
struct named_tensors {
    struct arena *arena;
    const struct tensor_outputs *outputs;
    const struct output_tensor *boxes, *scores, *labels, *count;
};

static bool find_tensor(const struct output_tensors *tensors, const char *name, bool may_be_text,
                        const struct output_tensor **found, struct error *error)
{
    *found = name ? output_tensors_find(tensors, name) : NULL;
    if (name && !*found) {
        return FAIL(error, "there is no tensor \"%s\"", name);
    }
    return !name || may_be_text || !(*found)->strings ||
           FAIL(error, "\"%s\" holds text where numbers are needed", name);
}

static bool check_count(const struct output_tensor *tensor, size_t expected, struct error *error)
{
    return !tensor || tensor->count == expected ||
           FAIL(error, "\"%.*s\" has %zu elements where %zu were expected", TEXT_ARGS(tensor->name),
                tensor->count, expected);
}

static bool label_of_number(const struct named_tensors *named, double number, struct text *label,
                            struct error *error)
{
    return answer_label_of_index(named->arena, number, named->outputs->classes, label, error);
}

static bool read_label(const struct named_tensors *named, size_t index, struct text *label,
                       struct error *error)
{
    if (!named->labels->strings) {
        return label_of_number(named, named->labels->numbers[index], label, error);
    }
    *label = named->labels->strings[index];
    if (named->outputs->classes) {
        return FAIL(error, "the labels are names, so \"classes\" cannot apply: use \"label_map\"");
    }
    return label->size > 0 || FAIL(error, "a label is empty");
}

static bool read_box(const struct tensor_outputs *outputs, const double n[BOX_NUMBERS],
                     struct corners *box, struct error *error)
{
    switch (outputs->box_format) {
    case TENSOR_XYXY:
        *box = (struct corners){n[0], n[1], n[2], n[3]};
        break;
    case TENSOR_YXYX:
        *box = (struct corners){n[1], n[0], n[3], n[2]};
        break;
    case TENSOR_XYWH:
        *box = corners_of(n[0], n[1], n[2], n[3]);
        break;
    case TENSOR_CXCYWH:
        *box = corners_of(n[0] - n[2] / 2, n[1] - n[3] / 2, n[2], n[3]);
        break;
    }
    double reach = fmax(box->right, box->bottom);
    return !outputs->normalized || reach <= NORMALIZED_LIMIT ||
           FAIL(error, "\"normalized\" is set, but a box reaches %g", reach);
}

/* How many numbers each row of `boxes` has. A flat tensor or a lone row has no shape to go by. */
static bool find_row_size(const struct named_tensors *named, size_t *size, struct error *error)
{
    const struct output_tensor *boxes = named->boxes;
    *size = named->scores ? BOX_NUMBERS : named->labels ? SCORED_BOX_NUMBERS : LABELLED_BOX_NUMBERS;
    size_t last = boxes->shape[boxes->rank - 1];
    bool fits = boxes->rank < 2 || boxes->count <= *size || last == *size;
    return (fits && boxes->count % *size == 0) ||
           FAIL(error, "the shape of \"%.*s\" does not end in %zu", TEXT_ARGS(boxes->name), *size);
}

static bool count_real_rows(const struct named_tensors *named, size_t *rows, struct error *error)
{
    if (!check_count(named->scores, *rows, error) || !check_count(named->labels, *rows, error) ||
        !check_count(named->count, 1, error)) {
        return false;
    }
    double real = named->count ? named->count->numbers[0] : (double)*rows;
    if (real < 0 || real > (double)*rows || real != trunc(real)) {
        return FAIL(error, "\"count\" is %g, of %zu boxes", real, *rows);
    }
    *rows = (size_t)real;
    return true;
}

/* Exports with a fixed number of rows fill the rest with zeros, or with -1. */
static bool is_padding(const double box[BOX_NUMBERS], double score)
{
    return score <= 0 && box[0] <= 0 && box[0] == box[1] && box[0] == box[2] && box[0] == box[3];
}

static bool read_rows(const struct named_tensors *named, struct model_answer *answer,
                      struct error *error)
{
    size_t size;
    if (!find_row_size(named, &size, error)) {
        return false;
    }
    size_t rows = named->boxes->count / size;
    if (!count_real_rows(named, &rows, error) ||
        !answer_create(named->arena, rows, answer, error)) {
        return false;
    }
    answer->count = 0;
    for (size_t i = 0; i < rows; i++) {
        const double *row = named->boxes->numbers + i * size;
        double score = named->scores ? named->scores->numbers[i] : row[BOX_NUMBERS];
        if (is_padding(row, score)) {
            continue;
        }
        struct model_prediction *prediction = &answer->predictions[answer->count++];
        prediction->score = score;
        double class_index = size == LABELLED_BOX_NUMBERS ? row[SCORED_BOX_NUMBERS] : 0;
        if (!read_box(named->outputs, row, &prediction->box, error) ||
            !(named->labels ? read_label(named, i, &prediction->label, error)
                            : label_of_number(named, class_index, &prediction->label, error))) {
            return false;
        }
    }
    return true;
}

/* A head has more anchors than channels, unless "classes" vouches for a very long list. */
static bool is_yolo_head(const struct named_tensors *named)
{
    const struct output_tensor *head = named->boxes;
    if (named->scores || named->labels || named->count || head->rank < 2 || head->rank > 3 ||
        (head->rank == 3 && head->shape[0] != 1)) {
        return false;
    }
    size_t channels = head->shape[head->rank - 2];
    size_t anchors = head->shape[head->rank - 1];
    return channels > BOX_NUMBERS && anchors >= MIN_HEAD_ANCHORS &&
           (anchors > channels ||
            channels == BOX_NUMBERS + json_array_size(named->outputs->classes));
}

/* Finds each anchor's best class. The channels that segmentation, pose and oriented heads add after
 * the classes are not probabilities, which is how such a head is noticed. */
static bool find_best_classes(const double *scores, size_t classes, size_t anchors, size_t *best,
                              double *best_score, struct error *error)
{
    for (size_t class = 0; class < classes; class ++) {
        for (size_t anchor = 0; anchor < anchors; anchor++) {
            double score = scores[class * anchors + anchor];
            if (!is_probability(score)) {
                return FAIL(error, "channel %zu of the head holds %g, which is no class score",
                            BOX_NUMBERS + class, score);
            }
            if (score > best_score[anchor]) {
                best_score[anchor] = score;
                best[anchor] = class;
            }
        }
    }
    return true;
}

/* The head's channels are the four numbers of a box, then a score for each class. */
static bool read_yolo_head(const struct named_tensors *named, double min_score,
                           struct model_answer *answer, struct error *error)
{
    const struct output_tensor *head = named->boxes;
    size_t anchors = head->shape[head->rank - 1];
    size_t classes = head->shape[head->rank - 2] - BOX_NUMBERS;
    const json_t *names = named->outputs->classes;
    if (names && json_array_size(names) != classes) {
        return FAIL(error, "the head scores %zu classes, but \"classes\" names %zu", classes,
                    json_array_size(names));
    }
    size_t *best = ARENA_NEW(named->arena, size_t, anchors);
    double *best_score = ARENA_NEW(named->arena, double, anchors);
    if (!((best && best_score) || FAIL_MEMORY(error)) ||
        !find_best_classes(head->numbers + BOX_NUMBERS * anchors, classes, anchors, best,
                           best_score, error) ||
        !answer_create(named->arena, anchors, answer, error)) {
        return false;
    }
    answer->count = 0;
    answer->is_raw_head = true;
    for (size_t i = 0; i < anchors; i++) {
        if (best_score[i] < min_score || best_score[i] == 0) {
            continue;
        }
        const double *at = head->numbers + i;
        const double box[] = {at[0], at[anchors], at[2 * anchors], at[3 * anchors]};
        struct model_prediction *prediction = &answer->predictions[answer->count++];
        prediction->score = best_score[i];
        if (!read_box(named->outputs, box, &prediction->box, error) ||
            !label_of_number(named, (double)best[i], &prediction->label, error)) {
            return false;
        }
    }
    return true;
}

/* The one number is the probability of the second class. */
static bool expand_sigmoid(const struct named_tensors *named, double scores[2], struct error *error)
{
    double value = named->scores->numbers[0];
    scores[1] = named->outputs->apply_sigmoid ? 1 / (1 + exp(-value)) : fmin(fmax(value, 0), 1);
    scores[0] = 1 - scores[1];
    const json_t *classes = named->outputs->classes;
    if (classes && json_array_size(classes) != 2) {
        return FAIL(error, "one score needs two \"classes\": the negative, then the positive");
    }
    return named->outputs->apply_sigmoid || is_probability(value) ||
           FAIL(error, "the one score is %g, not a probability: for a logit, set \"apply_sigmoid\"",
                value);
}

static bool read_classes(const struct named_tensors *named, struct model_answer *answer,
                         struct error *error)
{
    const json_t *classes = named->outputs->classes;
    const double *scores = named->scores->numbers;
    size_t count = named->scores->count;
    double pair[2];
    if (count == 1 && !named->labels) {
        if (!expand_sigmoid(named, pair, error)) {
            return false;
        }
        scores = pair;
        count = COUNT_OF(pair);
    } else if (named->outputs->apply_sigmoid) {
        return FAIL(error, "\"apply_sigmoid\" is for a model that gives one score");
    } else if (named->labels
                   ? !check_count(named->labels, count, error)
                   : classes && !check_count(named->scores, json_array_size(classes), error)) {
        return false;
    }
    if (!answer_create(named->arena, count, answer, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct model_prediction *prediction = &answer->predictions[i];
        prediction->score = scores[i];
        if (!(named->labels ? read_label(named, i, &prediction->label, error)
                            : label_of_number(named, (double)i, &prediction->label, error))) {
            return false;
        }
    }
    return true;
}

static bool read_predictions(struct arena *arena, const struct inference *inference,
                             const struct output_tensors *tensors, struct model_answer *answer,
                             struct error *error)
{
    const struct tensor_outputs *outputs = &inference->outputs;
    struct named_tensors named = {.arena = arena, .outputs = outputs};
    if (!find_tensor(tensors, outputs->boxes, false, &named.boxes, error) ||
        !find_tensor(tensors, outputs->scores, false, &named.scores, error) ||
        !find_tensor(tensors, outputs->labels, true, &named.labels, error) ||
        !find_tensor(tensors, outputs->count, false, &named.count, error)) {
        return false;
    }
    assert(inference->detects ? named.boxes : named.scores); /* the job must name it */
    if (!inference->detects) {
        return read_classes(&named, answer, error);
    }
    return is_yolo_head(&named)
               ? read_yolo_head(&named, answer_box_filter(inference, true).min_score, answer, error)
               : read_rows(&named, answer, error);
}

bool open_inference_read_reply(struct arena *arena, const struct inference *inference,
                               const struct model_reply *reply, struct model_answer *answer,
                               struct error *error)
{
    struct output_tensors tensors;
    struct error cause;
    if (!output_tensors_parse(arena, reply, &tensors, error)) {
        return false;
    }
    if (read_predictions(arena, inference, &tensors, answer, &cause)) {
        return true;
    }
    struct buffer shapes = {.arena = arena};
    output_tensors_describe(&tensors, &shapes);
    if (cause.kind == ERROR_MEMORY || shapes.failed) {
        return FAIL_MEMORY(error);
    }
    return FAIL(error, "%s. It gave %s. %s", cause.message, shapes.data,
                inference->detects ? DETECTOR_LAYOUTS : CLASSIFIER_LAYOUTS);
}
