/* Builds the list of classes from the truth, and finds the names of the model's labels. */
#include "core/loaders/boxes/classes.h"

#include <stdlib.h>

#include "core/base/number.h"

int box_integers_compare(struct text a, struct text b)
{
    bool negative = a.data[0] == '-';
    if (negative != (b.data[0] == '-')) {
        return negative ? -1 : 1;
    }
    int order = a.size != b.size ? (a.size < b.size ? -1 : 1) : text_compare(a, b);
    return negative ? -order : order;
}

static int integers_then_names(const void *a, const void *b)
{
    struct text one = ((const struct box_label *)a)->id, other = ((const struct box_label *)b)->id;
    bool is_integer = box_id_is_integer(one);
    if (is_integer != box_id_is_integer(other)) {
        return is_integer ? -1 : 1;
    }
    return is_integer ? box_integers_compare(one, other) : text_compare(one, other);
}

/* The name that the `classes` option gives an index; its data is NULL if it gives none. */
static struct text name_by_index(const json_t *names, struct text label)
{
    double index;
    bool is_index = box_id_is_integer(label) && number_parse(label.data, label.size, &index) &&
                    index >= 0 && index < (double)json_array_size(names);
    return is_index ? text_of(json_string_value(json_array_get(names, (size_t)index)))
                    : (struct text){0};
}

/* Sets `*class_index` to the class that has the same name in another spelling, if there is one. */
static bool add_spelling(struct box_classes *classes, struct text name, uint32_t *class_index,
                         struct error *error)
{
    size_t known = classes->spellings.keys.count;
    uint32_t spelling;
    name = text_copy(classes->names.arena, name);
    if (!(name.data || FAIL_MEMORY(error)) ||
        !class_names_add(&classes->spellings, name, &spelling, error)) {
        return false;
    }
    if (spelling == known) {
        classes->class_of_spelling[spelling] = (uint32_t)classes->ids.count;
    } else {
        *class_index = classes->class_of_spelling[spelling];
    }
    return true;
}

static bool add_alias(struct box_classes *classes, struct text id, uint32_t class_index,
                      struct error *error)
{
    uint32_t alias = intern_add(&classes->aliases, id);
    if (alias == INTERN_NONE) {
        return FAIL_MEMORY(error);
    }
    classes->class_of_alias[alias] = class_index;
    return true;
}

/* A name that is taken gains the class's id, so that every class has its own entry in a result. */
static bool add_class(struct box_classes *classes, struct box_label label, struct error *error)
{
    size_t count = classes->ids.count;
    if (count == BOX_CLASS_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "there are more than %d classes", BOX_CLASS_LIMIT);
    }
    struct text name = label.name.data ? label.name : label.id;
    uint32_t respelled = INTERN_NONE;
    if (intern_find(&classes->ids, label.id) == INTERN_NONE &&
        intern_find(&classes->names, name) == INTERN_NONE &&
        !add_spelling(classes, name, &respelled, error)) {
        return false;
    }
    if (respelled != INTERN_NONE) {
        return add_alias(classes, label.id, respelled, error);
    }
    uint32_t index = intern_add(&classes->ids, label.id);
    if (index < count) {
        return text_equal(classes->names.texts[index], name) ||
               FAIL(error, "duplicate category id %.*s, for \"%.*s\" and \"%.*s\"",
                    TEXT_ARGS(label.id), TEXT_ARGS(classes->names.texts[index]), TEXT_ARGS(name));
    }
    while (name.data && intern_find(&classes->names, name) != INTERN_NONE) {
        char *longer = arena_printf(classes->names.arena, "%s (id %s)", name.data, label.id.data);
        name = longer ? text_of(longer) : (struct text){0};
    }
    return (index != INTERN_NONE && name.data &&
            intern_add(&classes->names, name) != INTERN_NONE) ||
           FAIL_MEMORY(error);
}

/* Roboflow lists an empty supercategory under the name of a real class, which must keep that name.
 */
static bool rename_empty_namesakes(struct arena *arena, struct box_input *truth)
{
    struct intern used_names = {.arena = arena};
    for (int marks_used = 1; marks_used >= 0; marks_used--) {
        for (size_t i = 0; i < truth->category_count; i++) {
            struct box_label *category = &truth->categories[i];
            bool used = intern_find(&truth->labels[SIDE_OBJECTS], category->id) != INTERN_NONE;
            if (!category->name.data || used != marks_used) {
                continue;
            }
            if (used && intern_add(&used_names, category->name) == INTERN_NONE) {
                return false;
            }
            if (!used && intern_find(&used_names, category->name) != INTERN_NONE) {
                char *name =
                    arena_printf(arena, "%s (id %s)", category->name.data, category->id.data);
                if (!name) {
                    return false;
                }
                category->name = text_of(name);
            }
        }
    }
    return true;
}

static bool add_in_order(struct box_classes *classes, struct box_label *labels, size_t count,
                         struct error *error)
{
    if (count > 1) {
        qsort(labels, count, sizeof *labels, integers_then_names);
    }
    for (size_t i = 0; i < count; i++) {
        if (!add_class(classes, labels[i], error)) {
            return false;
        }
    }
    return true;
}

static bool add_named_indexes(struct box_classes *classes, const json_t *names, struct error *error)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct number_text index = number_exact((double)i);
        struct text name = text_of(json_string_value(json_array_get(names, i)));
        if (!add_class(classes, (struct box_label){.id = text_of(index.text), .name = name},
                       error)) {
            return false;
        }
    }
    return true;
}

static bool add_other_labels(const struct context *context, const struct box_input *truth,
                             struct box_classes *classes, struct error *error)
{
    const struct intern *labels = &truth->labels[SIDE_OBJECTS];
    struct box_label *others = ARENA_NEW(context->arena, struct box_label, labels->count);
    if (!others) {
        return FAIL_MEMORY(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < labels->count; i++) {
        if (box_classes_find(classes, labels->texts[i]) == INTERN_NONE) {
            others[count++].id = labels->texts[i];
        }
    }
    size_t listed = classes->ids.count;
    if (!add_in_order(classes, others, count, error)) {
        return false;
    }
    if (listed > 0 && classes->ids.count > listed) {
        context_warn(context, WARNING_CLASS_NOT_NAMED,
                     "the truth has the class \"%.*s\", which \"classes\" does not list",
                     TEXT_ARGS(classes->names.texts[listed]));
    }
    return true;
}

/* Objects of a category that is not listed are left out, and counted in `unlisted`. */
static bool relabel_objects(struct arena *arena, struct box_input *truth,
                            const struct box_classes *classes, struct unlisted_objects *unlisted)
{
    const struct intern *labels = &truth->labels[SIDE_OBJECTS];
    uint32_t *class_of_label = ARENA_NEW(arena, uint32_t, labels->count);
    if (!class_of_label) {
        return false;
    }
    for (size_t i = 0; i < labels->count; i++) {
        class_of_label[i] = box_classes_find(classes, labels->texts[i]);
    }
    for (size_t image = 0; image < truth->image_count; image++) {
        struct box_list *objects = &truth->images[image].boxes[SIDE_OBJECTS];
        uint32_t kept = 0;
        for (size_t i = 0; i < objects->count; i++) {
            struct box object = objects->items[i];
            if (class_of_label[object.label] != INTERN_NONE) {
                object.label = class_of_label[object.label];
                objects->items[kept++] = object;
            } else if (unlisted->count++ == 0) {
                unlisted->first_id = labels->texts[object.label];
            }
        }
        objects->count = kept;
    }
    return true;
}

/* Roboflow's exports list the supercategory as a category of its own. */
static bool mark_parents(struct arena *arena, const struct box_input *truth,
                         struct box_classes *classes)
{
    struct intern parents = {.arena = arena};
    bool *is_parent = ARENA_NEW(arena, bool, classes->ids.count);
    for (size_t i = 0; i < truth->category_count; i++) {
        struct box_label category = truth->categories[i];
        bool is_used = intern_find(&truth->labels[SIDE_OBJECTS], category.id) != INTERN_NONE;
        if (is_used && category.parent.data &&
            intern_add(&parents, category.parent) == INTERN_NONE) {
            return false;
        }
    }
    for (size_t i = 0; is_parent && i < truth->category_count; i++) {
        struct box_label category = truth->categories[i];
        /* A real class may be its own supercategory, as COCO's person is. */
        uint32_t class_index = intern_find(&classes->ids, category.id);
        if (class_index == INTERN_NONE) {
            is_parent[box_classes_find(classes, category.id)] =
                false; /* an alias may have the objects */
            continue;
        }
        is_parent[class_index] =
            category.name.data && !text_equal(category.name, category.parent) &&
            intern_find(&parents, category.name) != INTERN_NONE &&
            intern_find(&truth->labels[SIDE_OBJECTS], category.id) == INTERN_NONE;
    }
    classes->is_parent = is_parent;
    return is_parent;
}

bool box_classes_build(const struct context *context, struct box_input *truth,
                       const struct config *options, struct box_classes *classes,
                       struct unlisted_objects *unlisted, struct error *error)
{
    struct arena *arena = context->arena;
    const json_t *names = config_get(options, &classes_option)->json;
    size_t most =
        truth->category_count + json_array_size(names) + truth->labels[SIDE_OBJECTS].count;
    *classes = (struct box_classes){
        .ids.arena = arena,
        .names.arena = arena,
        .aliases.arena = arena,
        .class_of_alias = ARENA_NEW(arena, uint32_t, most),
        .spellings = {.keys.arena = arena,
                      .letter_case = config_choice(options, &letter_case_option)},
        .class_of_spelling = ARENA_NEW(arena, uint32_t, most),
    };
    struct box_input listing = *truth; /* with the names as they were written */
    listing.categories = ARENA_NEW(context->arena, struct box_label, truth->category_count);
    for (size_t i = 0; listing.categories && i < truth->category_count; i++) {
        listing.categories[i] = truth->categories[i];
    }
    if (!classes->class_of_alias || !classes->class_of_spelling || !listing.categories ||
        !rename_empty_namesakes(context->arena, truth)) {
        return FAIL_MEMORY(error);
    }
    bool listed = truth->category_count > 0
                      ? add_in_order(classes, truth->categories, truth->category_count, error)
                      : add_named_indexes(classes, names, error) &&
                            add_other_labels(context, truth, classes, error);
    return listed && ((mark_parents(context->arena, &listing, classes) &&
                       relabel_objects(context->arena, truth, classes, unlisted)) ||
                      FAIL_MEMORY(error));
}

struct box_label *box_labels_build(struct arena *arena, const struct box_input *predictions,
                                   const struct config *options, const struct box_classes *classes)
{
    const struct intern *ids = &predictions->labels[SIDE_DETECTIONS];
    const json_t *names = config_get(options, &classes_option)->json;
    struct box_label *labels = ARENA_NEW(arena, struct box_label, ids->count);
    for (size_t i = 0; labels && i < ids->count; i++) {
        labels[i].id = ids->texts[i];
        if (predictions->traits.is_coco) {
            continue;
        }
        labels[i].name = name_by_index(names, labels[i].id);
        if (!labels[i].name.data && predictions->traits.has_named_labels &&
            intern_find(&classes->names, labels[i].id) != INTERN_NONE) {
            labels[i].name = labels[i].id;
        }
    }
    for (size_t i = 0; labels && i < predictions->category_count; i++) {
        uint32_t label = intern_find(ids, predictions->categories[i].id);
        if (label != INTERN_NONE) {
            labels[label].name = predictions->categories[i].name;
        }
    }
    return labels;
}

struct text box_class_name(const struct dataset *dataset, struct text written)
{
    const struct box_classes *classes = ((const struct boxes *)dataset->content)->classes;
    struct error ambiguous;
    uint32_t spelling;
    if (intern_find(&classes->names, written) != INTERN_NONE ||
        !class_names_find(&classes->spellings, written, &spelling, &ambiguous) ||
        spelling == INTERN_NONE) {
        return written;
    }
    return classes->names.texts[classes->class_of_spelling[spelling]];
}
