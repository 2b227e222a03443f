/* Puts the threads' spans back into file order and groups the boxes by image. An image whose boxes
 * came in one run, as most do, keeps them where they were first written. */
#include "core/base/sort.h"
#include "core/formats/boxes/collector.h"

#define IMAGE_UNLISTED UINT32_MAX

struct merge_span {
    size_t thread;
    struct box_offsets begin, end;
};

/* From a thread's own numbering to the input's. */
struct box_renumbering {
    uint32_t *images; /* plus one; 0 until it is first needed */
    uint32_t *labels[SIDE_COUNT];
};

struct box_merge {
    const struct context *scratch;
    struct arena *result_arena;
    struct box_thread *threads;
    struct box_renumbering *renumberings;
    struct merge_span *spans;
    uint32_t *span_order;
    size_t span_count;
    struct intern image_ids;
    size_t image_capacity;
    size_t category_capacity;
    size_t repeated_images;
    enum box_side side; /* that is being relabelled */
    struct box_input *input;
    struct error *error;
};

static bool order_spans(struct box_merge *merge)
{
    struct arena *arena = merge->scratch->arena;
    size_t thread_count = context_thread_count(merge->scratch);
    for (size_t thread = 0; thread < thread_count; thread++) {
        merge->span_count += merge->threads[thread].span_count;
    }
    merge->spans = ARENA_NEW(arena, struct merge_span, merge->span_count);
    merge->span_order = ARENA_NEW(arena, uint32_t, merge->span_count);
    uint64_t *keys = ARENA_NEW(arena, uint64_t, merge->span_count);
    if (!merge->spans || !merge->span_order || !keys) {
        return FAIL_MEMORY(merge->error);
    }
    uint32_t next = 0;
    for (size_t index = 0; index < thread_count; index++) {
        const struct box_thread *thread = &merge->threads[index];
        for (size_t i = 0; i < thread->span_count; i++, next++) {
            bool last = i + 1 == thread->span_count;
            merge->spans[next] =
                (struct merge_span){index, thread->spans[i].begin,
                                    last ? box_thread_offsets(thread) : thread->spans[i + 1].begin};
            merge->span_order[next] = next;
            keys[next] = thread->spans[i].order;
        }
    }
    return sort_by_keys(merge->scratch, keys, merge->span_order, merge->span_count, merge->error);
}

static void add_traits(struct box_traits *traits, const struct box_traits *seen)
{
    traits->has_text_ids |= seen->has_text_ids;
    traits->has_named_labels |= seen->has_named_labels;
    traits->format_unknown |= seen->format_unknown;
    traits->objects_have_scores |= seen->objects_have_scores;
    traits->point_count = MAX(traits->point_count, seen->point_count);
    traits->polygon_count += seen->polygon_count;
    traits->doubtful_polygon_count += seen->doubtful_polygon_count;
    traits->quad_count += seen->quad_count;
    traits->rotated_count += seen->rotated_count;
    traits->inverted_count += seen->inverted_count;
}

static bool sum_threads(struct box_merge *merge)
{
    struct arena *arena = merge->scratch->arena;
    merge->renumberings =
        ARENA_NEW(arena, struct box_renumbering, context_thread_count(merge->scratch));
    bool allocated = merge->renumberings;
    for (size_t index = 0; allocated && index < context_thread_count(merge->scratch); index++) {
        const struct box_thread *thread = &merge->threads[index];
        struct box_renumbering *numbers = &merge->renumberings[index];
        allocated = (numbers->images = ARENA_NEW(arena, uint32_t, thread->image_ids.count));
        for (size_t side = 0; allocated && side < SIDE_COUNT; side++) {
            numbers->labels[side] = ARENA_NEW(arena, uint32_t, thread->buffers[side].labels.count);
            allocated = numbers->labels[side];
            merge->input->box_counts[side] += thread->buffers[side].count;
        }
        add_traits(&merge->input->traits, &thread->seen);
    }
    return allocated || FAIL_MEMORY(merge->error);
}

/* Merged COCO files repeat entries, which does no harm if they are of the same picture. */
static bool accept_repeat(struct box_merge *merge, const struct box_image *first,
                          const struct box_image *second)
{
    const struct box_traits *traits = &merge->input->traits;
    if (second->is_implied) {
        return true;
    }
    if (traits->is_files) {
        return FAIL(merge->error, "%.*s and %.*s are both for the image \"%.*s\"",
                    TEXT_ARGS(first->file_name), TEXT_ARGS(second->file_name),
                    TEXT_ARGS(first->id));
    }
    merge->repeated_images++;
    return (traits->is_coco && text_equal(first->file_name, second->file_name)) ||
           FAIL(merge->error, "duplicate image id \"%.*s\": each image may be listed only once",
                TEXT_ARGS(first->id));
}

static bool add_image(struct box_merge *merge, const struct box_image *image)
{
    struct box_input *input = merge->input;
    uint32_t index = intern_add(&merge->image_ids, image->id);
    if (index == INTERN_NONE || !ARRAY_RESERVE(merge->result_arena, input->images,
                                               merge->image_capacity, input->image_count + 1)) {
        return FAIL_MEMORY(merge->error);
    }
    if (index < input->image_count) {
        return accept_repeat(merge, &input->images[index], image);
    }
    input->images[input->image_count++] = *image;
    return true;
}

static bool add_images_and_categories(struct box_merge *merge, const struct merge_span *span)
{
    struct box_input *input = merge->input;
    const struct box_thread *thread = &merge->threads[span->thread];
    for (size_t i = span->begin.images; i < span->end.images; i++) {
        if (!add_image(merge, &thread->images[i])) {
            return false;
        }
    }
    for (size_t i = span->begin.categories; i < span->end.categories; i++) {
        if (!ARRAY_RESERVE(merge->result_arena, input->categories, merge->category_capacity,
                           input->category_count + 1)) {
            return FAIL_MEMORY(merge->error);
        }
        input->categories[input->category_count++] = thread->categories[i];
    }
    return true;
}

static bool find_image(struct box_merge *merge, struct text id, enum box_side side,
                       uint32_t *number)
{
    uint32_t index = intern_find(&merge->image_ids, id);
    if (index != INTERN_NONE) {
        *number = index + 1;
        return true;
    }
    struct box_input *input = merge->input;
    if (input->traits.lists_images && side == SIDE_OBJECTS) {
        *number = IMAGE_UNLISTED;
        if (!input->unlisted.first_id.data) {
            input->unlisted.first_id = text_copy(merge->result_arena, id);
        }
        return input->unlisted.first_id.data || FAIL_MEMORY(merge->error);
    }
    if (input->traits.lists_images) {
        return FAIL(merge->error,
                    "an annotation has the image_id \"%.*s\", which is not in \"images\"",
                    TEXT_ARGS(id));
    }
    struct box_image image = {.id = text_copy(merge->result_arena, id)};
    image.has[side] = true;
    *number = (uint32_t)input->image_count + 1;
    return image.id.data ? add_image(merge, &image) : FAIL_MEMORY(merge->error);
}

/* Numbers the labels that the piece's thread first met in it. */
static bool add_labels(struct box_merge *merge, const struct merge_span *span, enum box_side side)
{
    const struct intern *own = &merge->threads[span->thread].buffers[side].labels;
    uint32_t *numbers = merge->renumberings[span->thread].labels[side];
    for (size_t i = span->begin.labels[side]; i < span->end.labels[side]; i++) {
        numbers[i] = intern_add(&merge->input->labels[side], own->texts[i]);
        if (numbers[i] == INTERN_NONE) {
            return FAIL_MEMORY(merge->error);
        }
    }
    return true;
}

static bool relabel_span(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct box_merge *merge = data;
    const struct merge_span *span = &merge->spans[index];
    struct box *boxes = merge->threads[span->thread].buffers[merge->side].boxes;
    const uint32_t *numbers = merge->renumberings[span->thread].labels[merge->side];
    for (size_t i = span->begin.boxes[merge->side]; i < span->end.boxes[merge->side]; i++) {
        boxes[i].label = numbers[boxes[i].label];
    }
    return true;
}

/* Lists the shapes in file order, and gives each box its shape's index. */
static bool number_shapes(struct box_merge *merge, enum box_side side)
{
    struct box_input *input = merge->input;
    if (input->box_counts[side] > SHAPE_COUNT_LIMIT) {
        return FAIL_AS(merge->error, ERROR_LIMIT, "there are more than %d shapes",
                       SHAPE_COUNT_LIMIT);
    }
    struct shape **shapes = ARENA_NEW(merge->result_arena, struct shape *, input->box_counts[side]);
    if (!shapes) {
        return FAIL_MEMORY(merge->error);
    }
    for (size_t i = 0, next = 0; i < merge->span_count; i++) {
        const struct merge_span *span = &merge->spans[merge->span_order[i]];
        const struct box_buffer *buffer = &merge->threads[span->thread].buffers[side];
        for (size_t at = span->begin.boxes[side]; at < span->end.boxes[side]; at++) {
            box_set_shape(&buffer->boxes[at], next);
            shapes[next++] = buffer->shapes[at];
        }
    }
    input->shapes[side] = shapes;
    input->first_detection_has_box = side == SIDE_DETECTIONS && shapes[0]->has_box;
    return true;
}

/* Leaves `items` NULL for an image that has several runs. */
static bool count_runs(struct box_merge *merge, const struct merge_span *span, enum box_side side)
{
    const struct box_thread *thread = &merge->threads[span->thread];
    const struct box_buffer *buffer = &thread->buffers[side];
    size_t next_box = span->begin.boxes[side];
    for (size_t i = span->begin.runs[side]; i < span->end.runs[side]; i++) {
        struct box_run run = buffer->runs[i];
        uint32_t *number = &merge->renumberings[span->thread].images[run.image];
        if (*number == 0 && !find_image(merge, thread->image_ids.texts[run.image], side, number)) {
            return false;
        }
        if (*number == IMAGE_UNLISTED) {
            merge->input->unlisted.count += run.count;
        } else {
            struct box_list *list = &merge->input->images[*number - 1].boxes[side];
            list->items = list->count == 0 ? &buffer->boxes[next_box] : NULL;
            list->count += run.count;
        }
        next_box += run.count;
    }
    return true;
}

/* While runs are being copied, `first` counts the boxes that a list still lacks. */
static bool allocate_scattered(struct box_merge *merge, enum box_side side)
{
    struct box_input *input = merge->input;
    size_t total = 0;
    for (size_t i = 0; i < input->image_count; i++) {
        struct box_list *list = &input->images[i].boxes[side];
        list->first = list->items ? 0 : list->count;
        total += list->first;
    }
    struct box *room = ARENA_NEW(merge->result_arena, struct box, total);
    for (size_t i = 0; room && i < input->image_count; i++) {
        struct box_list *list = &input->images[i].boxes[side];
        list->items = list->items ? list->items : room;
        room += list->first;
    }
    return room || FAIL_MEMORY(merge->error);
}

static void copy_runs(struct box_merge *merge, const struct merge_span *span, enum box_side side)
{
    const struct box_buffer *buffer = &merge->threads[span->thread].buffers[side];
    size_t next_box = span->begin.boxes[side];
    for (size_t i = span->begin.runs[side]; i < span->end.runs[side]; i++) {
        struct box_run run = buffer->runs[i];
        uint32_t number = merge->renumberings[span->thread].images[run.image];
        struct box_list *list =
            number == IMAGE_UNLISTED ? NULL : &merge->input->images[number - 1].boxes[side];
        if (list && list->first > 0) {
            memcpy(&list->items[list->count - list->first], &buffer->boxes[next_box],
                   run.count * sizeof(struct box));
            list->first -= run.count;
        }
        next_box += run.count;
    }
}

static bool group_side(struct box_merge *merge, enum box_side side)
{
    if (merge->input->box_counts[side] > BOX_COUNT_LIMIT) {
        return FAIL_AS(merge->error, ERROR_LIMIT, "there are more than %d boxes", BOX_COUNT_LIMIT);
    }
    merge->input->labels[side].arena = merge->result_arena;
    for (size_t i = 0; i < merge->span_count; i++) {
        const struct merge_span *span = &merge->spans[merge->span_order[i]];
        if (!add_labels(merge, span, side) || !count_runs(merge, span, side)) {
            return false;
        }
    }
    merge->side = side;
    if (merge->input->box_counts[side] == 0) {
        return true;
    }
    if (!parallel_for(merge->scratch, merge->span_count, relabel_span, merge, merge->error) ||
        (merge->input->kind && !number_shapes(merge, side)) || !allocate_scattered(merge, side)) {
        return false;
    }
    for (size_t i = 0; i < merge->span_count; i++) {
        copy_runs(merge, &merge->spans[merge->span_order[i]], side);
    }
    return true;
}

bool box_threads_merge(const struct context *scratch, struct arena *result_arena,
                       struct box_thread *threads, struct box_input *input, struct error *error)
{

    struct box_merge merge = {.scratch = scratch,
                              .result_arena = result_arena,
                              .threads = threads,
                              .image_ids.arena = scratch->arena,
                              .input = input,
                              .error = error};
    if (!order_spans(&merge) || !sum_threads(&merge)) {
        return false;
    }
    for (size_t i = 0; i < merge.span_count; i++) {
        if (!add_images_and_categories(&merge, &merge.spans[merge.span_order[i]])) {
            return false;
        }
    }
    if (merge.repeated_images > 0) {
        context_warn(scratch, WARNING_DUPLICATE_IMAGES,
                     "\"images\" has %zu duplicate entries; each image is counted once",
                     merge.repeated_images);
    }
    return group_side(&merge, SIDE_OBJECTS) && group_side(&merge, SIDE_DETECTIONS);
}
