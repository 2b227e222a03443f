/* Makes the shapes of the sampled images ready to be compared: on the final scale, checked, and
 * with their bounds and areas. */
#include "core/loaders/boxes/joined.h"

enum {
    IMAGES_PER_TASK = 32
};

struct shape_preparer {
    struct joined_images *joined;
    struct shape *object_copies; /* since the truth's own are shared with the variants */
    struct shape_frame *frames;  /* for each thread */
};

static const struct box_input *input_of(const struct joined_images *joined, enum box_side side)
{
    return side == SIDE_OBJECTS ? &joined->truth->input : joined->predictions;
}

/* If no input gives the image's size, its true masks may. An image without any needs no size. */
static void take_size_from_masks(const struct joined_images *joined, size_t image)
{
    struct image_pair *pair = &joined->pairs[image];
    enum box_side side = joined->lists[SIDE_OBJECTS][image].count ? SIDE_OBJECTS : SIDE_DETECTIONS;
    struct box_list list = joined->lists[side][image];
    for (size_t i = 0; pair->width == 0 && i < list.count; i++) {
        const struct shape *shape = input_of(joined, side)->shapes[side][list.items[i].shape];
        pair->width = shape->width;
        pair->height = shape->height;
    }
}

static bool scale_points(struct shape *shape, const struct shape_frame *frame)
{
    const double *fractions = shape->data;
    double *points = ARENA_NEW(frame->arena, double, 2 * (size_t)shape->count);
    for (size_t i = 0; points && i < 2 * (size_t)shape->count; i++) {
        points[i] = fractions[i] * (i % 2 ? frame->height : frame->width);
    }
    shape->data = points;
    shape->bounds = points ? corners_around(points, shape->count) : shape->bounds;
    return points;
}

static bool prepare_side(const struct shape_preparer *preparer, size_t image, enum box_side side,
                         struct shape_frame *frame, struct error *error)
{
    const struct joined_images *joined = preparer->joined;
    const struct box_input *input = input_of(joined, side);
    struct box_list list = joined->lists[side][image];
    frame->is_object = side == SIDE_OBJECTS;
    for (size_t i = 0; i < list.count; i++) {
        struct box *box = &list.items[i];
        struct shape *shape = input->shapes[side][box->shape];
        if (side == SIDE_OBJECTS) {
            preparer->object_copies[list.first + i] = *shape;
            shape = joined->object_shapes[list.first + i] =
                &preparer->object_copies[list.first + i];
            box_set_shape(box, list.first + i);
        }
        if (input->traits.normalized && joined->in_pixels && !scale_points(shape, frame)) {
            return FAIL_MEMORY(error);
        }
        if (!joined->kind->prepare(shape, box, frame, error)) {
            return FAIL_WITHIN(error, "%s: image \"%.*s\"",
                               frame->is_object ? joined->truth->name : joined->predictions_name,
                               TEXT_ARGS(joined->pairs[image].truth->id));
        }
        if (side == SIDE_OBJECTS && !shape->has_area) {
            box->area = shape->area;
        }
        /* pycocotools looks at the first result to decide how all are sized. */
        shape->has_box &= side == SIDE_DETECTIONS && input->first_detection_has_box;
    }
    return true;
}

/* Shapes lie far apart, between their data, so each would be a cache miss. Unless it is
 * inlined, GCC may drop the call as having no effect. */
static inline __attribute__((always_inline)) void
prefetch_shapes(const struct joined_images *joined, size_t image, enum box_side side)
{
    struct shape *const *shapes = input_of(joined, side)->shapes[side];
    struct box_list list = joined->lists[side][image];
    for (size_t i = 0; i < list.count; i++) {
        __builtin_prefetch(&shapes[list.items[i].shape]->has_box);
    }
}

static bool prepare_images(void *data, struct index_range range, size_t thread, struct error *error)
{
    const struct shape_preparer *preparer = data;
    const struct joined_images *joined = preparer->joined;
    struct shape_frame frame = preparer->frames[thread];
    for (size_t image = range.first; image < range.end; image++) {
        prefetch_shapes(joined, image, SIDE_OBJECTS);
        prefetch_shapes(joined, image, SIDE_DETECTIONS);
        take_size_from_masks(joined, image);
        frame.width = joined->pairs[image].width;
        frame.height = joined->pairs[image].height;
        if (!prepare_side(preparer, image, SIDE_OBJECTS, &frame, error) ||
            !prepare_side(preparer, image, SIDE_DETECTIONS, &frame, error)) {
            return false;
        }
    }
    preparer->frames[thread] = frame;
    return true;
}

bool joined_prepare_shapes(const struct context *context, struct joined_images *joined,
                           struct error *error)
{
    if (joined->kind->needs_pixels && !joined->in_pixels) {
        return FAIL(error,
                    "%s depends on the images' sizes in pixels, which YOLO files do not give; "
                    "state the dataset's image_size",
                    joined->kind->measure);
    }
    size_t object_count = box_lists_total(joined->lists[SIDE_OBJECTS], joined->count);
    struct arena *scratch = arena_scratch(context->arena);
    struct shape_preparer preparer = {
        joined, ARENA_NEW(context->arena, struct shape, object_count),
        ARENA_NEW(context->arena, struct shape_frame, context_thread_count(context))};
    joined->object_shapes = ARENA_NEW(context->arena, struct shape *, object_count);
    if (!scratch || !preparer.object_copies || !preparer.frames || !joined->object_shapes) {
        return FAIL_MEMORY(error);
    }
    joined->point_count = joined->truth->input.traits.point_count;
    joined->point_count =
        joined->point_count ? joined->point_count : joined->predictions->traits.point_count;
    for (size_t i = 0; i < context_thread_count(context); i++) {
        preparer.frames[i] = (struct shape_frame){
            .arena = context->arena, .point_count = joined->point_count, .scratch = scratch};
    }
    bool prepared = parallel_for_ranges(context, joined->count, IMAGES_PER_TASK, prepare_images,
                                        &preparer, error);
    arena_destroy(scratch);
    return prepared;
}
