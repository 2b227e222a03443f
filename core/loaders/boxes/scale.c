/* Puts the truth and the predictions on one scale: pixels, if every image's size is known. */
#include <math.h>

#include "core/loaders/boxes/joined.h"

static const char *check_image_size(const json_t *size)
{
    bool valid = json_array_size(size) == 2 && json_number_value(json_array_get(size, 0)) >= 1 &&
                 json_number_value(json_array_get(size, 1)) >= 1;
    return valid ? NULL : "[width, height] in pixels, such as [640, 480]";
}

const struct option image_size_option = {
    .name = "image_size",
    .type = OPTION_JSON,
    .help =
        "[width, height] in pixels of every image whose size the inputs do not give. YOLO boxes "
        "need a size for the size ranges, for voc_map, and to meet boxes in pixels.",
    .schema = "{\"type\": \"array\", \"minItems\": 2, \"maxItems\": 2, "
              "\"items\": {\"type\": \"number\", \"minimum\": 1}}",
    .check = check_image_size,
};

static void find_sizes(struct joined_images *joined)
{
    const json_t *stated = config_get(joined->request->options, &image_size_option)->json;

    for (struct image_pair *pair = joined->pairs; pair < joined->pairs + joined->count; pair++) {
        bool truth_decides = pair->truth->width > 0 || joined->request->truth_is_authoritative;
        const struct box_image *sized = truth_decides ? pair->truth : pair->predicted;
        bool has_size = sized && sized->width > 0;
        pair->width = has_size ? sized->width : json_number_value(json_array_get(stated, 0));
        pair->height = has_size ? sized->height : json_number_value(json_array_get(stated, 1));
    }
}

static size_t list_boxes(struct joined_images *joined, enum box_side side)
{
    size_t total = 0;
    for (size_t i = 0; i < joined->count; i++) {
        const struct image_pair *pair = &joined->pairs[i];
        const struct box_image *image = side == SIDE_OBJECTS ? pair->truth : pair->predicted;
        struct box_list *list = &joined->lists[side][i];
        *list = image ? image->boxes[side] : (struct box_list){0};
        list->first = (uint32_t)total;
        total += list->count;
    }
    return total;
}

bool joined_fits_unit_square(const struct joined_images *joined, enum box_side side)
{
    const double most = 1.1; /* unclipped boxes reach a little past the image */
    for (size_t i = 0; i < joined->count; i++) {
        struct box_list list = joined->lists[side][i];
        for (size_t k = 0; k < list.count; k++) {
            const struct box *box = &list.items[k];
            if (fabs(box->x) > most || fabs(box->y) > most || box->width > most ||
                box->height > most) {
                return false;
            }
        }
    }
    return true;
}

static void scale_list(struct box_list list, const struct image_pair *pair, enum box_side side)
{
    for (struct box *box = list.items; list.count-- > 0; box++) {
        box->x *= pair->width;
        box->y *= pair->height;
        box->width *= pair->width;
        box->height *= pair->height;
        if (side == SIDE_OBJECTS) {
            box->area = box_area(box);
        }
    }
}

/* The truth's own boxes are shared with the variants, so they must not change. */
static bool copy_objects(struct arena *arena, struct joined_images *joined, size_t total)
{
    struct box *copies = ARENA_NEW(arena, struct box, total);
    for (size_t i = 0; copies && i < joined->count; i++) {
        struct box_list *list = &joined->lists[SIDE_OBJECTS][i];
        if (list->count > 0) {
            list->items = memcpy(copies + list->first, list->items, list->count * sizeof *copies);
        }
    }
    return copies;
}

/* The first image that has boxes in fractions and no size to scale them by, or NULL. */
static const struct image_pair *find_unsized(const struct joined_images *joined,
                                             const bool *normalized)
{
    for (size_t i = 0; i < joined->count; i++) {
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            if (normalized[side] && joined->lists[side][i].count > 0 &&
                joined->pairs[i].width == 0) {
                return &joined->pairs[i];
            }
        }
    }
    return NULL;
}

bool joined_scale(const struct context *context, struct joined_images *joined, struct error *error)
{
    const bool normalized[] = {[SIDE_OBJECTS] = joined->truth->input.traits.normalized,
                               [SIDE_DETECTIONS] = joined->predictions->traits.normalized};
    size_t totals[SIDE_COUNT];
    for (enum box_side side = 0; side < SIDE_COUNT; side++) {
        joined->lists[side] = ARENA_NEW(context->arena, struct box_list, joined->count);
        if (!joined->lists[side]) {
            return FAIL_MEMORY(error);
        }
        totals[side] = list_boxes(joined, side);
    }
    find_sizes(joined);
    const struct image_pair *unsized = find_unsized(joined, normalized);
    joined->in_pixels = !unsized;
    if ((joined->kind || normalized[SIDE_OBJECTS]) &&
        !copy_objects(context->arena, joined, totals[SIDE_OBJECTS])) {
        return FAIL_MEMORY(error);
    }
    for (enum box_side side = 0; side < SIDE_COUNT; side++) {
        if (unsized && !normalized[side] && !joined_fits_unit_square(joined, side)) {
            return FAIL(error,
                        "%s: one side is in pixels and the other in YOLO's fractions, and nothing "
                        "gives the size of image \"%.*s\"; state the dataset's image_size",
                        joined->predictions_name, TEXT_ARGS(unsized->truth->id));
        }
        for (size_t i = 0; !unsized && normalized[side] && i < joined->count; i++) {
            scale_list(joined->lists[side][i], &joined->pairs[i], side);
        }
    }
    return true;
}
