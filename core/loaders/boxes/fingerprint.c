/* Hashes of the truth that do not depend on the order of images or objects, on class ids, or on the
 * rounding by which one file format differs from another. */
#include <math.h>

#include "core/base/hash.h"
#include "core/loaders/boxes/joined.h"

static uint64_t hash_objects(struct box_list objects, const uint64_t *label_hashes, bool in_pixels)
{
    /* Hundredths and eighths of a pixel both lie on this grid, far from where rounding turns. */
    double steps = in_pixels ? 200 : 1e7;
    uint64_t total = 0;
    for (size_t i = 0; i < objects.count; i++) {
        const struct box *box = &objects.items[i];
        double kind = box->crowd + 2 * box->difficult + 4 * box_size_holds(SIZE_SMALL, box->area) +
                      8 * box_size_holds(SIZE_LARGE, box->area);
        double values[] = {box->x, box->y, box->width, box->height, kind};
        for (size_t k = 0; k < COUNT_OF(values); k++) {
            values[k] = rint(values[k] * steps) + 0.0;
        }
        total +=
            hash_text((struct text){(const char *)values, sizeof values}, label_hashes[box->label]);
    }
    return total;
}

/* By the name of each label's class. NULL when memory is short. */
static uint64_t *hash_labels(struct arena *arena, const struct box_classes *classes,
                             const struct intern *labels)
{
    uint64_t *hashes = ARENA_NEW(arena, uint64_t, labels->count);
    for (size_t i = 0; hashes && i < labels->count; i++) {
        uint32_t found = box_classes_find(classes, labels->texts[i]);
        hashes[i] =
            hash_text(found == INTERN_NONE ? labels->texts[i] : classes->names.texts[found], 0);
    }
    return hashes;
}

bool joined_fingerprint(const struct context *context, const struct joined_images *joined,
                        uint64_t *fingerprint, struct error *error)
{
    const struct box_classes *classes = &joined->truth->classes;
    const uint64_t *class_hashes = hash_labels(context->arena, classes, &classes->ids);
    *fingerprint = 0;
    for (size_t i = 0; class_hashes && i < joined->count; i++) {
        uint64_t objects =
            hash_objects(joined->lists[SIDE_OBJECTS][i], class_hashes, joined->in_pixels);
        /* Whether the pictures lie beside the labels must not change the fingerprint. */
        const struct box_image *image = joined->pairs[i].truth;
        *fingerprint += image->is_implied ? 0 : hash_text(image->id, objects);
    }
    return class_hashes || FAIL_MEMORY(error);
}

bool joined_check_labels(const struct context *context, const struct joined_images *joined,
                         struct error *error)
{
    const struct box_classes *classes = &joined->truth->classes;
    const uint64_t *class_hashes = hash_labels(context->arena, classes, &classes->ids);
    const uint64_t *label_hashes =
        hash_labels(context->arena, classes, &joined->predictions->labels[SIDE_OBJECTS]);
    if (!class_hashes || !label_hashes) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < joined->count; i++) {
        const struct box_image *predicted = joined->pairs[i].predicted;
        if (predicted && predicted->has[SIDE_OBJECTS] &&
            hash_objects(predicted->boxes[SIDE_OBJECTS], label_hashes, joined->in_pixels) !=
                hash_objects(joined->lists[SIDE_OBJECTS][i], class_hashes, joined->in_pixels)) {
            return FAIL(error, "%s: image \"%.*s\" has other labels than in the clean input",
                        joined->predictions_name, TEXT_ARGS(predicted->id));
        }
    }
    return true;
}

static uint64_t hash_detections(struct box_list detections)
{
    uint64_t total = 0;
    for (const struct box *box = detections.items; detections.count-- > 0; box++) {
        float values[] = {(float)box->x, (float)box->y, (float)box->score};
        total += hash_text((struct text){(const char *)values, sizeof values}, 0);
    }
    return total;
}

bool boxes_copy_detections(const struct dataset *variant, const struct dataset *clean)
{
    enum {
        TELLING_DETECTIONS = 20 /* fewer may be alike by chance, if their numbers are rounded */
    };
    const struct boxes *one = variant->content, *other = clean->content;
    bool same = one->detection_count == other->detection_count &&
                one->detection_count >= TELLING_DETECTIONS;
    for (size_t i = 0; same && i < one->image_count; i++) {
        same = hash_detections(one->detections[i]) == hash_detections(other->detections[i]);
    }
    return same;
}
