#include "core/data/boxes.h"

double boxes_overlap(const struct boxes *boxes, const struct box *detection,
                     const struct box *object, const struct overlap_settings *settings)
{
    if (boxes->kind) {
        return boxes->kind->overlap(boxes->detection_shapes[detection->shape],
                                    boxes->object_shapes[object->shape], object, settings);
    }
    double shared = overlap_area(box_corners(detection), box_corners(object));
    return overlap_iou(shared, box_area(detection), box_area(object));
}

uint32_t box_classes_find(const struct box_classes *classes, struct text id_or_name)
{
    uint32_t found = intern_find(&classes->ids, id_or_name);
    found = found != INTERN_NONE ? found : intern_find(&classes->names, id_or_name);
    uint32_t alias =
        found != INTERN_NONE ? INTERN_NONE : intern_find(&classes->aliases, id_or_name);
    return alias != INTERN_NONE ? classes->class_of_alias[alias] : found;
}

/* Its id is NULL when memory is short. */
static struct box_label apply_map(struct arena *arena, const json_t *map, struct box_label label)
{
    const json_t *target = json_object_getn(map, label.name.data, label.name.size);
    if (!target) {
        target = json_object_getn(map, label.id.data, label.id.size);
    }
    if (!target) {
        return label;
    }
    const char *id = json_is_string(target)
                         ? json_string_value(target)
                         : arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(target));
    return (struct box_label){.id = {id, id ? strlen(id) : 0}};
}

static bool place_label(const struct box_classes *classes, struct box_label label,
                        struct intern *unlisted, uint32_t *class, struct error *error)
{
    *class = label.name.data ? intern_find(&classes->names, label.name)
                             : box_classes_find(classes, label.id);
    if (*class != INTERN_NONE) {
        return true;
    }
    struct text name = label.name.data ? label.name : label.id;
    struct class_names spellings = classes->spellings;
    spellings.keys.arena = unlisted->arena; /* for the key that the search makes */
    uint32_t spelling;
    if (!class_names_find(&spellings, name, &spelling, error)) {
        return FAIL_WITHIN(error, "a predicted class");
    }
    if (spelling != INTERN_NONE) {
        *class = classes->class_of_spelling[spelling];
        return true;
    }
    uint32_t added = intern_add(unlisted, name);
    *class = (uint32_t)classes->names.count + added;
    return added != INTERN_NONE || FAIL_MEMORY(error);
}

bool class_map_build(struct arena *arena, const struct boxes *boxes, const json_t *label_map,
                     struct class_map *map, struct error *error)
{
    const struct intern *listed = &boxes->classes->names;
    struct intern unlisted = {.arena = arena};
    uint32_t *class_of_label = ARENA_NEW(arena, uint32_t, boxes->label_count);
    struct text *names = ARENA_NEW(arena, struct text, listed->count + boxes->label_count);
    if (!class_of_label || !names) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < boxes->label_count; i++) {
        struct box_label label = apply_map(arena, label_map, boxes->labels[i]);
        if (!label.id.data) {
            return FAIL_MEMORY(error);
        }
        if (!place_label(boxes->classes, label, &unlisted, &class_of_label[i], error)) {
            return false;
        }
    }
    *map = (struct class_map){class_of_label, names, listed->count, listed->count + unlisted.count};
    for (size_t i = 0; i < listed->count; i++) {
        names[i] = listed->texts[i];
    }
    for (size_t i = 0; i < unlisted.count; i++) {
        names[listed->count + i] = unlisted.texts[i];
    }
    return true;
}
