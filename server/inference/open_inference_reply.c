/* A response of the Open Inference Protocol. A tensor's data may be flat or nested, so only the
 * order and the number of its elements count. */
#include <math.h>

#include "server/inference/letterbox.h"
#include "server/inference/protocol.h"

enum {
    BOX_NUMBERS = 4,
    ROW_NUMBERS = 6 /* a box, its score and its label */
};

/* An output's elements; `name` is NULL if the job does not name it. */
struct elements {
    const char *name;
    const json_t **items;
    size_t count;
    size_t capacity;
    const json_t *shape;
};

struct reply_tensors {
    struct elements scores, boxes, labels, count;
};

static bool flatten(struct arena *arena, const json_t *data, struct elements *elements)
{
    if (!json_is_array(data)) {
        if (!ARRAY_RESERVE(arena, elements->items, elements->capacity, elements->count + 1)) {
            return false;
        }
        elements->items[elements->count++] = data;
    }
    for (size_t i = 0; i < json_array_size(data); i++) {
        if (!flatten(arena, json_array_get(data, i), elements)) {
            return false;
        }
    }
    return true;
}

static bool find_tensor(struct arena *arena, const json_t *reply, const char *name,
                        struct elements *elements, struct error *error)
{
    *elements = (struct elements){.name = name};
    if (!name) {
        return true;
    }
    size_t index;
    const json_t *tensor;
    json_array_foreach (json_object_get(reply, "outputs"), index, tensor) {
        const char *its_name = json_string_at(tensor, "name");
        const json_t *data = json_object_get(tensor, "data");
        if (its_name && strcmp(its_name, name) == 0 && json_is_array(data)) {
            elements->shape = json_object_get(tensor, "shape");
            return flatten(arena, data, elements) || FAIL_MEMORY(error);
        }
    }
    return FAIL(error, "\"outputs\" has no tensor \"%s\" with data", name);
}

static bool number_at(const struct elements *elements, size_t index, double *number,
                      struct error *error)
{
    *number = json_number_value(elements->items[index]);
    return json_is_number(elements->items[index]) ||
           FAIL(error, "element %zu of \"%s\" is not a number", index, elements->name);
}

static bool check_count(const struct elements *elements, size_t expected, struct error *error)
{
    return !elements->name || elements->count == expected ||
           FAIL(error, "\"%s\" has %zu elements where %zu were expected", elements->name,
                elements->count, expected);
}

/* A flat tensor has no rows to check, and a lone row reads the same in any shape. */
static bool check_row_size(const struct elements *elements, size_t size, struct error *error)
{
    size_t rank = json_array_size(elements->shape);
    double last = json_number_value(json_array_get(elements->shape, rank - 1));
    bool fits = rank < 2 || elements->count <= size || last == (double)size;
    return (fits && elements->count % size == 0) ||
           FAIL(error, "the shape of \"%s\" does not end in %zu", elements->name, size);
}

/* Moves the last two columns of `boxes` into `scores` and `labels`. */
static bool split_rows(struct arena *arena, struct reply_tensors *tensors, struct error *error)
{
    struct elements rows = tensors->boxes;
    if (!check_row_size(&rows, ROW_NUMBERS, error)) {
        return FAIL_WITHIN(error, "without \"scores\", each row is a box, a score and a label");
    }
    tensors->boxes = tensors->scores = tensors->labels = (struct elements){.name = rows.name};
    for (size_t i = 0; i < rows.count; i++) {
        size_t column = i % ROW_NUMBERS;
        struct elements *part = column < BOX_NUMBERS    ? &tensors->boxes
                                : column == BOX_NUMBERS ? &tensors->scores
                                                        : &tensors->labels;
        if (!flatten(arena, rows.items[i], part)) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

/* How many predictions there are, once the tensors are seen to agree. */
static bool count_predictions(const struct reply_tensors *tensors, size_t *count,
                              struct error *error)
{
    *count = tensors->scores.count;
    if (!check_count(&tensors->boxes, BOX_NUMBERS * *count, error) ||
        !check_count(&tensors->labels, *count, error) || !check_count(&tensors->count, 1, error) ||
        !check_row_size(&tensors->boxes, BOX_NUMBERS, error)) {
        return false;
    }
    if (tensors->count.name) {
        double real;
        if (!number_at(&tensors->count, 0, &real, error)) {
            return false;
        }
        if (real < 0 || real > (double)*count || real != trunc(real)) {
            return FAIL(error, "\"%s\" is %g, of %zu boxes", tensors->count.name, real, *count);
        }
        *count = (size_t)real;
    }
    return true;
}

static struct corners corners_in(enum tensor_box_format format, const double n[BOX_NUMBERS])
{
    switch (format) {
    case TENSOR_YXYX:
        return (struct corners){n[1], n[0], n[3], n[2]};
    case TENSOR_XYWH:
        return corners_of(n[0], n[1], n[2], n[3]);
    case TENSOR_CXCYWH:
        return corners_of(n[0] - n[2] / 2, n[1] - n[3] / 2, n[2], n[3]);
    case TENSOR_XYXY:
        break;
    }
    return (struct corners){n[0], n[1], n[2], n[3]};
}

static bool read_box(const struct inference *inference, const struct image *image,
                     const struct elements *boxes, size_t index, struct corners *box,
                     struct error *error)
{
    double numbers[BOX_NUMBERS];
    for (size_t i = 0; i < BOX_NUMBERS; i++) {
        if (!number_at(boxes, index * BOX_NUMBERS + i, &numbers[i], error)) {
            return false;
        }
    }
    *box = letterbox_box_to_image(&inference->input, image, inference->outputs.normalized,
                                  corners_in(inference->outputs.box_format, numbers));
    return true;
}

/* Without a tensor of labels a detector has the one class 0, and a classifier's scores are by
 * class. */
static bool read_label(struct arena *arena, const struct inference *inference,
                       const struct elements *labels, size_t index, struct text *label,
                       struct error *error)
{
    const json_t *value =
        labels->name
            ? labels->items[index]
            : json_owned_by(arena, json_integer(inference->detects ? 0 : (json_int_t)index));
    return value ? answer_read_label(arena, value, inference->outputs.classes, label, error)
                 : FAIL_MEMORY(error);
}

static bool check_class_scores(const struct tensor_outputs *outputs, const struct elements *scores,
                               struct error *error)
{
    if (outputs->classes) {
        return check_count(scores, json_array_size(outputs->classes), error);
    }
    return scores->count > 1 ||
           FAIL(error, "\"%s\" needs a score for each class, at least two", scores->name);
}

bool open_inference_read_reply(struct arena *arena, const struct inference *inference,
                               const struct image *image, const json_t *reply,
                               struct model_answer *answer, struct error *error)
{
    const struct tensor_outputs *outputs = &inference->outputs;
    struct reply_tensors tensors;
    size_t count;
    if (!find_tensor(arena, reply, outputs->scores, &tensors.scores, error) ||
        !find_tensor(arena, reply, outputs->boxes, &tensors.boxes, error) ||
        !find_tensor(arena, reply, outputs->labels, &tensors.labels, error) ||
        !find_tensor(arena, reply, outputs->count, &tensors.count, error) ||
        (!outputs->scores && !split_rows(arena, &tensors, error)) ||
        !count_predictions(&tensors, &count, error)) {
        return false;
    }
    bool scores_by_class = !inference->detects && !outputs->labels;
    if ((scores_by_class && !check_class_scores(outputs, &tensors.scores, error)) ||
        !answer_create(arena, count, answer, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct model_prediction *prediction = &answer->predictions[i];
        if (!number_at(&tensors.scores, i, &prediction->score, error) ||
            !read_label(arena, inference, &tensors.labels, i, &prediction->label, error) ||
            (inference->detects &&
             !read_box(inference, image, &tensors.boxes, i, &prediction->box, error))) {
            return false;
        }
    }
    return true;
}
