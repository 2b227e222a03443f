#include "core/metrics/object_detection/class_shift.h"

#include <sys/param.h>

#include "core/base/buffer.h"
#include "core/base/number.h"

enum {
    SAMPLE_LIMIT = 256,   /* pairs of an object and a detection on it */
    OBJECTS_AN_IMAGE = 8, /* that are tried */
    COMPARISON_LIMIT = 100000,
    CONCLUSIVE_PAIRS = 20, /* from here on, the pairs are evidence by themselves */
    SHOWN_LABELS = 24
};

struct class_renumbering {
    bool by_position; /* the label is the class's place among the truth's, and not its id */
    int offset;       /* what is added to the label */
    const char *description;
};

static const struct class_renumbering renumberings[] = {
    {false, -1, "are 1 higher than the truth's, as in Ultralytics' predictions.json"},
    {false, 1, "are 1 lower than the truth's"},
    {true, 0, "count the truth's classes from 0, instead of giving their ids"},
    {true, -1, "count the truth's classes from 1, instead of giving their ids"},
};

struct class_evidence {
    const struct boxes *boxes;
    bool *has_objects; /* by class */
    size_t count;
    struct {
        uint32_t label, class_index;
    } pairs[SAMPLE_LIMIT];
};

/* Pairs objects with the most confident detection that covers each, whatever its class. */
static void sample_pairs(struct class_evidence *evidence)
{
    const struct boxes *boxes = evidence->boxes;
    size_t comparisons = 0, step = boxes->image_count / SAMPLE_LIMIT + 1;
    for (size_t image = 0; image < boxes->image_count; image += step) {
        struct box_list objects = boxes->objects[image], detections = boxes->detections[image];
        for (size_t i = 0; i < MIN(objects.count, OBJECTS_AN_IMAGE); i++) {
            if (evidence->count == SAMPLE_LIMIT || comparisons > COMPARISON_LIMIT) {
                return;
            }
            struct corners object = box_corners(&objects.items[i]);
            const struct box *best = NULL;
            for (size_t k = 0; k < detections.count; k++) {
                const struct box *box = &detections.items[k];
                if (corners_iou(box_corners(box), object) >= 0.5 &&
                    (!best || box->score > best->score)) {
                    best = box;
                }
            }
            comparisons += detections.count;
            if (best) {
                evidence->pairs[evidence->count].label = best->label;
                evidence->pairs[evidence->count++].class_index = objects.items[i].label;
            }
        }
    }
}

/* The label's class under the renumbering, or INTERN_NONE. */
static uint32_t renumber(const struct boxes *boxes, const struct class_renumbering *renumbering,
                         size_t label)
{
    struct text id = boxes->labels[label].id;
    double number;
    if (boxes->labels[label].name.data || !number_parse(id.data, id.size, &number)) {
        return INTERN_NONE;
    }
    number += renumbering->offset;
    if (!renumbering->by_position) {
        return intern_find(&boxes->classes->ids, text_of(number_exact(number).text));
    }
    return number >= 0 && number < (double)boxes->classes->ids.count ? (uint32_t)number
                                                                     : INTERN_NONE;
}

static size_t count_agreeing(const struct class_evidence *evidence, const uint32_t *class_of_label)
{
    size_t agreeing = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        agreeing += class_of_label[evidence->pairs[i].label] == evidence->pairs[i].class_index;
    }
    return agreeing;
}

/* The first label whose class has no objects, or the number of labels. */
static size_t find_idle_label(const struct class_evidence *evidence, const uint32_t *class_of_label)
{
    const struct boxes *boxes = evidence->boxes;
    size_t label = 0;
    while (label < boxes->label_count && class_of_label[label] < boxes->classes->ids.count &&
           evidence->has_objects[class_of_label[label]]) {
        label++;
    }
    return label;
}

static bool warn_of_shift(const struct context *context, const struct class_evidence *evidence,
                          const struct class_map *map, const char *description,
                          const uint32_t *class_of_label)
{
    const struct boxes *boxes = evidence->boxes;
    struct buffer entries = {.arena = context->arena};
    for (size_t label = 0, shown = 0; label < boxes->label_count; label++) {
        if (class_of_label[label] != INTERN_NONE && shown++ <= SHOWN_LABELS) {
            struct text id = boxes->classes->ids.texts[class_of_label[label]];
            const char *quote = id.size > 0 && strspn(id.data, "0123456789") == id.size ? "" : "\"";
            buffer_puts(&entries, shown > 1 ? ", " : "");
            buffer_printf(&entries, shown > SHOWN_LABELS ? "..." : "\"%s\": %s%.*s%s",
                          boxes->labels[label].id.data, quote, TEXT_ARGS(id), quote);
        }
    }
    size_t example = find_idle_label(evidence, map->class_of_label);
    example = example < boxes->label_count ? example : evidence->pairs[0].label;
    context_warn(context, WARNING_CLASSES_SHIFTED,
                 "the predicted class numbers seem to be shifted: they %s. As it is, label %.*s is "
                 "scored as \"%.*s\". To mend it, give the dataset \"label_map\": {%s}",
                 description, TEXT_ARGS(boxes->labels[example].id),
                 TEXT_ARGS(map->names[map->class_of_label[example]]), buffer_text(&entries).data);
    return !entries.failed;
}

bool class_shift_check(const struct context *context, const struct boxes *boxes,
                       const struct class_map *map)
{
    struct class_evidence evidence = {.boxes = boxes};
    sample_pairs(&evidence);
    size_t agreeing = count_agreeing(&evidence, map->class_of_label);
    if (agreeing * 2 >= evidence.count) {
        return true;
    }
    evidence.has_objects = ARENA_NEW(context->arena, bool, map->truth_count);
    uint32_t *class_of_label = ARENA_NEW(context->arena, uint32_t, boxes->label_count);
    if (!evidence.has_objects || !class_of_label) {
        return false;
    }
    for (size_t image = 0; image < boxes->image_count; image++) {
        for (size_t i = 0; i < boxes->objects[image].count; i++) {
            evidence.has_objects[boxes->objects[image].items[i].label] = true;
        }
    }
    bool has_idle_label = find_idle_label(&evidence, map->class_of_label) < boxes->label_count;
    for (size_t i = 0; i < COUNT_OF(renumberings); i++) {
        for (size_t label = 0; label < boxes->label_count; label++) {
            class_of_label[label] = renumber(boxes, &renumberings[i], label);
        }
        /* A few pairs may agree by chance, so the labels themselves must then fit better too. */
        bool is_conclusive = evidence.count >= CONCLUSIVE_PAIRS || has_idle_label;
        size_t renumbered = count_agreeing(&evidence, class_of_label);
        if (is_conclusive && renumbered * 3 >= evidence.count * 2) {
            return warn_of_shift(context, &evidence, map, renumberings[i].description,
                                 class_of_label);
        }
    }
    return true;
}
