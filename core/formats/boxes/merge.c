#include "core/formats/boxes/merge.h"

#define IMAGE_UNLISTED UINT32_MAX

/* One side of the input, in file order. */
struct merged_side {
    struct box *boxes;
    size_t box_capacity, shape_capacity;
    struct box_run *runs;
    size_t run_count, run_capacity;
};

struct label_numbers {
    uint32_t *numbers;
    size_t count, capacity;
};

/* From a thread's own numbering to the input's. */
struct box_renumbering {
    uint32_t *images; /* plus one; 0 until it is first needed */
    struct label_numbers labels[SIDE_COUNT];
};

struct box_merge {
    const struct context *scratch;
    struct arena *result_arena;
    const struct box_request *request;
    struct box_renumbering *renumberings;
    struct merged_side sides[SIDE_COUNT];
    struct intern image_ids;
    size_t image_capacity;
    size_t category_capacity;
    size_t repeated_images;
    struct box_input *input;
    struct error *error; /* of the current call */
};

bool box_merge_start(const struct context *scratch, struct arena *result_arena,
                     struct box_request *request, struct box_input *input, struct error *error)
{
    size_t thread_count = context_thread_count(scratch);
    struct box_renumbering *renumberings =
        ARENA_NEW(scratch->arena, struct box_renumbering, thread_count);
    request->threads = ARENA_NEW(scratch->arena, struct box_thread, thread_count);
    request->merge = ARENA_NEW(scratch->arena, struct box_merge, 1);
    if (!renumberings || !request->threads || !request->merge) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < thread_count; i++) {
        box_thread_start(&request->threads[i], result_arena, scratch->arena);
    }
    input->labels[SIDE_OBJECTS].arena = input->labels[SIDE_DETECTIONS].arena = result_arena;
    *request->merge = (struct box_merge){
        scratch,       result_arena, request, renumberings, .image_ids.arena = scratch->arena,
        .input = input};
    return true;
}

/* Merged COCO files repeat entries, which does no harm if they are of the same picture. */
static bool accept_repeat(struct box_merge *merge, const struct box_image *first,
                          const struct box_image *second)
{
    const struct box_traits *traits = &merge->request->traits;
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

static bool append_listings(struct box_merge *merge, struct box_thread *thread)
{
    struct box_input *input = merge->input;
    for (size_t i = 0; i < thread->image_count; i++) {
        if (!add_image(merge, &thread->images[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < thread->category_count; i++) {
        if (!ARRAY_RESERVE(merge->result_arena, input->categories, merge->category_capacity,
                           input->category_count + 1)) {
            return FAIL_MEMORY(merge->error);
        }
        input->categories[input->category_count++] = thread->categories[i];
    }
    thread->image_count = thread->category_count = 0;
    return true;
}

/* Numbers the labels that the thread has met since its last turn. NULL when memory is short. */
static const uint32_t *renumber_labels(struct box_merge *merge, size_t thread_index,
                                       enum box_side side)
{
    const struct intern *own = &merge->request->threads[thread_index].buffers[side].labels;
    struct label_numbers *labels = &merge->renumberings[thread_index].labels[side];
    if (!ARRAY_RESERVE(merge->scratch->arena, labels->numbers, labels->capacity, own->count)) {
        return NULL;
    }
    for (; labels->count < own->count; labels->count++) {
        labels->numbers[labels->count] =
            intern_add(&merge->input->labels[side], own->texts[labels->count]);
        if (labels->numbers[labels->count] == INTERN_NONE) {
            return NULL;
        }
    }
    return labels->numbers;
}

static bool append_boxes(struct box_merge *merge, size_t thread_index, enum box_side side)
{
    struct box_input *input = merge->input;
    struct box_buffer *buffer = &merge->request->threads[thread_index].buffers[side];
    struct merged_side *merged = &merge->sides[side];
    size_t first = input->box_counts[side], total = first + buffer->count;
    int limit = input->kind ? SHAPE_COUNT_LIMIT : BOX_COUNT_LIMIT;
    if (buffer->count == 0) {
        return true;
    }
    if (total > (size_t)limit) {
        return FAIL_AS(merge->error, ERROR_LIMIT, "there are more than %d boxes", limit);
    }
    const uint32_t *labels = renumber_labels(merge, thread_index, side);
    if (!labels ||
        !ARRAY_RESERVE(merge->result_arena, merged->boxes, merged->box_capacity, total) ||
        (input->kind &&
         !ARRAY_RESERVE(merge->result_arena, input->shapes[side], merged->shape_capacity, total)) ||
        !ARRAY_RESERVE(merge->scratch->arena, merged->runs, merged->run_capacity,
                       merged->run_count + buffer->run_count)) {
        return FAIL_MEMORY(merge->error);
    }
    for (size_t i = 0; i < buffer->count; i++) {
        merged->boxes[first + i] = buffer->boxes[i];
        merged->boxes[first + i].label = labels[buffer->boxes[i].label];
    }
    for (size_t i = 0; input->kind && i < buffer->count; i++) {
        box_set_shape(&merged->boxes[first + i], first + i);
        input->shapes[side][first + i] = buffer->shapes[i];
    }
    for (size_t i = 0; i < buffer->run_count; i++) {
        merged->runs[merged->run_count] = buffer->runs[i];
        merged->runs[merged->run_count++].thread = (uint32_t)thread_index;
    }
    input->box_counts[side] = total;
    buffer->count = buffer->run_count = 0;
    return true;
}

bool box_merge_append(struct box_merge *merge, size_t thread_index, struct error *error)
{
    merge->error = error;
    return append_listings(merge, &merge->request->threads[thread_index]) &&
           append_boxes(merge, thread_index, SIDE_OBJECTS) &&
           append_boxes(merge, thread_index, SIDE_DETECTIONS);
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

/* An image whose boxes came in one run, as most do, keeps them where they are. Leaves `items` NULL
 * for one that has several runs, and puts the image's number into each run. */
static bool count_runs(struct box_merge *merge, enum box_side side)
{
    const struct merged_side *merged = &merge->sides[side];
    struct box *next = merged->boxes;
    for (size_t i = 0; i < merged->run_count; next += merged->runs[i++].count) {
        struct box_run *run = &merged->runs[i];
        uint32_t *number = &merge->renumberings[run->thread].images[run->image];
        if (*number == 0 &&
            !find_image(merge, merge->request->threads[run->thread].image_ids.texts[run->image],
                        side, number)) {
            return false;
        }
        run->image = *number;
        if (*number == IMAGE_UNLISTED) {
            merge->input->unlisted.count += run->count;
        } else {
            struct box_list *list = &merge->input->images[*number - 1].boxes[side];
            list->items = list->count == 0 ? next : NULL;
            list->count += run->count;
        }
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

static bool group_side(struct box_merge *merge, enum box_side side)
{
    const struct merged_side *merged = &merge->sides[side];
    if (merged->run_count == 0) {
        return true;
    }
    if (!count_runs(merge, side) || !allocate_scattered(merge, side)) {
        return false;
    }
    const struct box *next = merged->boxes;
    for (size_t i = 0; i < merged->run_count; next += merged->runs[i++].count) {
        struct box_run run = merged->runs[i];
        struct box_list *list =
            run.image == IMAGE_UNLISTED ? NULL : &merge->input->images[run.image - 1].boxes[side];
        if (list && list->first > 0) {
            memcpy(&list->items[list->count - list->first], next, run.count * sizeof *next);
            list->first -= run.count;
        }
    }
    return true;
}

bool box_merge_finish(struct box_merge *merge, struct error *error)
{
    struct box_input *input = merge->input;
    merge->error = error;
    input->traits = merge->request->traits;
    for (size_t i = 0; i < context_thread_count(merge->scratch); i++) {
        const struct box_thread *thread = &merge->request->threads[i];
        add_traits(&input->traits, &thread->seen);
        if (!(merge->renumberings[i].images =
                  ARENA_NEW(merge->scratch->arena, uint32_t, thread->image_ids.count))) {
            return FAIL_MEMORY(error);
        }
    }
    if (merge->repeated_images > 0) {
        context_warn(merge->scratch, WARNING_DUPLICATE_IMAGES,
                     "\"images\" has %zu duplicate entries; each image is counted once",
                     merge->repeated_images);
    }
    input->first_detection_has_box =
        input->shapes[SIDE_DETECTIONS] && input->shapes[SIDE_DETECTIONS][0]->has_box;
    return group_side(merge, SIDE_OBJECTS) && group_side(merge, SIDE_DETECTIONS);
}
