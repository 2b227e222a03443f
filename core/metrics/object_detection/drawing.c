#include "core/metrics/object_detection/drawing.h"

enum {
    DRAWN_SHAPE_LIMIT = 50,
    DRAWN_POINT_LIMIT = 600, /* after so many points of outlines, further shapes get only a box */
    DRAWN_NAME_BYTES = 80
};

/* In the order in which they are kept. */
enum shape_outcome {
    OUTCOME_MISS,
    OUTCOME_FALSE_ALARM,
    OUTCOME_HIT,
    OUTCOME_IGNORED,
    OUTCOME_COUNT
};

struct image_drawing {
    const struct boxes *boxes;
    struct operating_point point;
    struct box_list objects, detections;
    const uint32_t *matched_object;
    bool *is_hit; /* for each object */
    json_t *shapes;
    size_t count, omitted, points;
};

static void add_shape(struct image_drawing *drawing, const struct box *box, bool is_object,
                      uint32_t class_index, enum shape_outcome outcome)
{
    static const char *const outcomes[OUTCOME_COUNT] = {"miss", "false_alarm", "hit", "ignored"};
    if (drawing->count == DRAWN_SHAPE_LIMIT) {
        drawing->omitted++;
        return;
    }
    const struct boxes *boxes = drawing->boxes;
    double steps = boxes->in_pixels ? 10 : 10000;
    struct text name = drawing->point.map->names[class_index];
    name.size = text_utf8_prefix((struct text){name.data, MIN(name.size, DRAWN_NAME_BYTES)});
    json_t *shape = json_pack("{ss ss so}", "side", is_object ? "truth" : "prediction", "outcome",
                              outcomes[outcome], "class", json_of_text(name));
    if (!is_object) {
        json_put(&shape, "score", json_of_number(shape_round(box->score, 10000) / 10000));
    }
    json_put(&shape, "box",
             json_pack("[oooo]", shape_coordinate(box->x, steps), shape_coordinate(box->y, steps),
                       shape_coordinate(box->width, steps), shape_coordinate(box->height, steps)));
    if (boxes->kind && drawing->points < DRAWN_POINT_LIMIT) {
        drawing->points += boxes->kind->draw(
            (is_object ? boxes->object_shapes : boxes->detection_shapes)[box->shape], steps,
            &shape);
    }
    json_push(&drawing->shapes, shape);
    drawing->count++;
}

/* Adds the shapes with this outcome that are of the class, or those that are not. A hit's object
 * and detection go together. */
static void add_outcome(struct image_drawing *drawing, enum shape_outcome outcome,
                        uint32_t class_index, bool of_class)
{
    for (size_t i = 0; i < drawing->objects.count; i++) {
        const struct box *object = &drawing->objects.items[i];
        if (!drawing->is_hit[i] && (object->label == class_index) == of_class &&
            outcome == (box_is_target(object) ? OUTCOME_MISS : OUTCOME_IGNORED)) {
            add_shape(drawing, object, true, object->label, outcome);
        }
    }
    for (size_t i = 0; i < drawing->detections.count; i++) {
        const struct box *detection = &drawing->detections.items[i];
        uint32_t matched = drawing->matched_object[i],
                 own_class = drawing->point.map->class_of_label[detection->label];
        enum shape_outcome own = matched == MATCHED_NOTHING   ? OUTCOME_FALSE_ALARM
                                 : matched == MATCHED_IGNORED ? OUTCOME_IGNORED
                                                              : OUTCOME_HIT;
        if (own != outcome || (own_class == class_index) != of_class ||
            detection->score < drawing->point.score_threshold) {
            continue;
        }
        if (outcome == OUTCOME_HIT) {
            add_shape(drawing, &drawing->objects.items[matched], true, own_class, outcome);
        }
        add_shape(drawing, detection, false, own_class, outcome);
    }
}

void drawing_add(const struct scope *scope, struct operating_point point,
                 const struct detection_matches *matching, size_t image, uint32_t first_class,
                 json_t **facts)
{
    const struct boxes *boxes = boxes_of(scope);
    struct image_drawing drawing = {
        .boxes = boxes,
        .point = point,
        .objects = boxes->objects[image],
        .detections = boxes->detections[image],
        .matched_object = matching->matched_object + boxes->detections[image].first,
        .is_hit = ARENA_NEW(scope->context->arena, bool, boxes->objects[image].count),
    };
    if (drawing.is_hit) {
        for (size_t i = 0; i < drawing.detections.count; i++) {
            if (drawing.matched_object[i] < MATCHED_IGNORED &&
                drawing.detections.items[i].score >= point.score_threshold) {
                drawing.is_hit[drawing.matched_object[i]] = true;
            }
        }
        drawing.shapes = json_array();
        for (int of_class = first_class != INTERN_NONE; of_class >= 0; of_class--) {
            for (enum shape_outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
                add_outcome(&drawing, outcome, first_class, of_class);
            }
        }
    }
    struct image_size size = boxes->sizes[image];
    if (!boxes->in_pixels) {
        json_put(facts, "normalized", json_true());
    } else if (size.width > 0) {
        json_put(facts, "size",
                 json_pack("[oo]", json_of_count(size.width), json_of_count(size.height)));
    }
    json_put(facts, "shapes", drawing.shapes);
    if (drawing.omitted > 0) {
        json_put(facts, "shapes_omitted", json_of_count((double)drawing.omitted));
    }
}
