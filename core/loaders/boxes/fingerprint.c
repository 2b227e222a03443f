/* Hashes of the truth that do not depend on the order of images or objects, on class ids, or on the
 * rounding by which one file format differs from another. */
#include <stdlib.h>

#include "core/base/hash.h"
#include "core/loaders/boxes/joined.h"

/* Hundredths and eighths of a pixel both lie on this grid, far from where rounding turns. */
static double grid_steps(bool in_pixels)
{
    return in_pixels ? 200 : 1e7;
}

/* `shape` is NULL if only the box counts. */
static uint64_t hash_object(const struct joined_images *joined, const struct box *box,
                            const struct shape *shape, uint64_t label_hash)
{
    double steps = grid_steps(joined->in_pixels);
    double flags = box->crowd + 2 * box->difficult + 4 * box_size_holds(SIZE_SMALL, box->area) +
                   8 * box_size_holds(SIZE_LARGE, box->area);
    if (shape) {
        return hash_integer(joined->kind->hash(shape, box, steps), hash_number(flags, label_hash));
    }
    double values[] = {box->x, box->y, box->width, box->height, flags};
    for (size_t k = 0; k < COUNT_OF(values); k++) {
        values[k] = shape_round(values[k], steps);
    }
    return hash_text((struct text){(const char *)values, sizeof values}, label_hash);
}

static uint64_t hash_boxes(const struct joined_images *joined, struct box_list objects,
                           const uint64_t *label_hashes)
{
    uint64_t total = 0;
    for (size_t i = 0; i < objects.count; i++) {
        total += hash_object(joined, &objects.items[i], NULL, label_hashes[objects.items[i].label]);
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

/* Real datasets have a few repeats, which their references count. Ultralytics drops every one. */
static void warn_of_repeats(const struct context *context, const struct joined_images *joined,
                            size_t repeats, struct text example)
{
    size_t total = box_lists_total(joined->lists[SIDE_OBJECTS], joined->count);
    bool is_yolo = joined->truth->input.traits.normalized;
    if (repeats > (is_yolo ? 0 : MAX(total / 20, 2))) {
        context_warn(
            context, WARNING_REPEATED_LABELS,
            "%zu of the truth's %zu objects are repeated, with the same image, class and place as "
            "another, such as on image \"%.*s\". Each duplicate counts as an object here%s",
            repeats, total, TEXT_ARGS(example), is_yolo ? ", whereas Ultralytics drops them" : "");
    }
}

static int compare_hashes(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a, other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

static size_t count_repeats(uint64_t *hashes, size_t count)
{
    enum {
        SCAN_LIMIT = 32 /* up to here, comparing all pairs beats a sort */
    };
    if (count > SCAN_LIMIT) {
        qsort(hashes, count, sizeof *hashes, compare_hashes);
    }
    size_t repeats = 0;
    for (size_t i = 1; i < count; i++) {
        bool is_repeat = false;
        for (size_t k = count > SCAN_LIMIT ? i - 1 : 0; k < i; k++) {
            is_repeat |= hashes[k] == hashes[i];
        }
        repeats += is_repeat;
    }
    return repeats;
}

bool joined_fingerprint(const struct context *context, const struct joined_images *joined,
                        uint64_t *fingerprint, struct error *error)
{
    const struct box_classes *classes = &joined->truth->classes;
    const uint64_t *class_hashes = hash_labels(context->arena, classes, &classes->ids);
    uint64_t *hashes = NULL;
    size_t capacity = 0, repeats = 0;
    struct text example = {0};
    *fingerprint = 0;
    for (size_t i = 0; i < joined->count; i++) {
        struct box_list objects = joined->lists[SIDE_OBJECTS][i];
        if (!class_hashes || !ARRAY_RESERVE(context->arena, hashes, capacity, objects.count)) {
            return FAIL_MEMORY(error);
        }
        uint64_t total = 0;
        for (size_t k = 0; k < objects.count; k++) {
            const struct box *box = &objects.items[k];
            hashes[k] =
                hash_object(joined, box, joined->kind ? joined->object_shapes[box->shape] : NULL,
                            class_hashes[box->label]);
            total += hashes[k];
            /* Two tiny polygons may fill the same pixels, but then their boxes differ. */
            hashes[k] += joined->kind ? hash_object(joined, box, NULL, 0) : 0;
        }
        /* Whether the pictures lie beside the labels must not change the fingerprint. */
        const struct box_image *image = joined->pairs[i].truth;
        *fingerprint += image->is_implied ? 0 : hash_text(image->id, total);
        example = repeats ? example : image->id;
        repeats += count_repeats(hashes, objects.count);
    }
    warn_of_repeats(context, joined, repeats, example);
    return true;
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
            hash_boxes(joined, predicted->boxes[SIDE_OBJECTS], label_hashes) !=
                hash_boxes(joined, joined->lists[SIDE_OBJECTS][i], class_hashes)) {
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
        FEWEST_DETECTIONS_OF_A_COPY =
            20 /* fewer may be alike by chance, if their numbers are rounded */
    };
    const struct boxes *one = variant->content, *other = clean->content;
    bool same = one->detection_count == other->detection_count &&
                one->detection_count >= FEWEST_DETECTIONS_OF_A_COPY;
    for (size_t i = 0; same && i < one->image_count; i++) {
        same = hash_detections(one->detections[i]) == hash_detections(other->detections[i]);
    }
    return same;
}
