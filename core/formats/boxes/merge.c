/* Puts the threads' spans back into file order and groups the boxes by image. An image whose boxes
 * came in one run, as most do, keeps them where they were first written. */
#include "core/base/sort.h"
#include "core/formats/boxes/collector.h"

#define IMAGE_UNLISTED UINT32_MAX

struct piece {
    size_t thread;
    struct box_mark begin, end;
};

/* From a thread's own numbering to the input's. */
struct renumbering {
    uint32_t *images; /* plus one; 0 until it is first needed */
    uint32_t *labels[SIDE_COUNT];
};

struct merge {
    const struct context *scratch;
    struct arena *lasting;
    struct box_thread *threads;
    struct renumbering *renumberings;
    struct piece *pieces;
    uint32_t *piece_order;
    size_t piece_count;
    struct intern image_ids;
    size_t image_capacity;
    size_t category_capacity;
    size_t repeated_images;
    enum box_side side; /* that is being relabelled */
    struct box_input *input;
    struct error *error;
};

static bool order_pieces(struct merge *merge)
{
    struct arena *arena = merge->scratch->arena;
    size_t thread_count = context_thread_count(merge->scratch);
    for (size_t thread = 0; thread < thread_count; thread++) {
        merge->piece_count += merge->threads[thread].span_count;
    }
    merge->pieces = ARENA_NEW(arena, struct piece, merge->piece_count);
    merge->piece_order = ARENA_NEW(arena, uint32_t, merge->piece_count);
    uint64_t *keys = ARENA_NEW(arena, uint64_t, merge->piece_count);
    if (!merge->pieces || !merge->piece_order || !keys) {
        return FAIL_MEMORY(merge->error);
    }
    uint32_t next = 0;
    for (size_t index = 0; index < thread_count; index++) {
        const struct box_thread *thread = &merge->threads[index];
        for (size_t i = 0; i < thread->span_count; i++, next++) {
            bool last = i + 1 == thread->span_count;
            merge->pieces[next] =
                (struct piece){index, thread->spans[i].begin,
                               last ? box_thread_mark(thread) : thread->spans[i + 1].begin};
            merge->piece_order[next] = next;
            keys[next] = thread->spans[i].order;
        }
    }
    return sort_by_keys(merge->scratch, keys, merge->piece_order, merge->piece_count, merge->error);
}

static bool survey_threads(struct merge *merge)
{
    struct arena *arena = merge->scratch->arena;
    struct box_traits *traits = &merge->input->traits;
    merge->renumberings =
        ARENA_NEW(arena, struct renumbering, context_thread_count(merge->scratch));
    bool allocated = merge->renumberings;
    for (size_t index = 0; allocated && index < context_thread_count(merge->scratch); index++) {
        const struct box_thread *thread = &merge->threads[index];
        struct renumbering *numbers = &merge->renumberings[index];
        allocated = (numbers->images = ARENA_NEW(arena, uint32_t, thread->image_ids.count));
        for (size_t side = 0; allocated && side < SIDE_COUNT; side++) {
            numbers->labels[side] = ARENA_NEW(arena, uint32_t, thread->piles[side].labels.count);
            allocated = numbers->labels[side];
            merge->input->box_counts[side] += thread->piles[side].count;
        }
        merge->input->inverted_count += thread->inverted_count;
        traits->has_text_ids |= thread->saw_text_id;
        traits->has_named_labels |= thread->saw_named_label;
        traits->format_unknown |= thread->guessed_format;
    }
    return allocated || FAIL_MEMORY(merge->error);
}

/* Merged COCO files repeat entries, which does no harm if they are of the same picture. */
static bool accept_repeat(struct merge *merge, const struct box_image *first,
                          const struct box_image *second)
{
    const struct box_traits *traits = &merge->input->traits;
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

static bool add_image(struct merge *merge, const struct box_image *image)
{
    struct box_input *input = merge->input;
    uint32_t index = intern_add(&merge->image_ids, image->id);
    if (index == INTERN_NONE || !ARRAY_RESERVE(merge->lasting, input->images, merge->image_capacity,
                                               input->image_count + 1)) {
        return FAIL_MEMORY(merge->error);
    }
    if (index < input->image_count) {
        return accept_repeat(merge, &input->images[index], image);
    }
    input->images[input->image_count++] = *image;
    return true;
}

static bool add_listings(struct merge *merge, const struct piece *piece)
{
    struct box_input *input = merge->input;
    const struct box_thread *thread = &merge->threads[piece->thread];
    for (size_t i = piece->begin.images; i < piece->end.images; i++) {
        if (!add_image(merge, &thread->images[i])) {
            return false;
        }
    }
    for (size_t i = piece->begin.categories; i < piece->end.categories; i++) {
        if (!ARRAY_RESERVE(merge->lasting, input->categories, merge->category_capacity,
                           input->category_count + 1)) {
            return FAIL_MEMORY(merge->error);
        }
        input->categories[input->category_count++] = thread->categories[i];
    }
    return true;
}

static bool find_image(struct merge *merge, struct text id, enum box_side side, uint32_t *number)
{
    uint32_t index = intern_find(&merge->image_ids, id);
    if (index != INTERN_NONE) {
        *number = index + 1;
        return true;
    }
    struct box_input *input = merge->input;
    if (input->traits.lists_images && side == SIDE_OBJECTS) {
        *number = IMAGE_UNLISTED;
        if (!input->strays.first_id.data) {
            input->strays.first_id = text_copy(merge->lasting, id);
        }
        return input->strays.first_id.data || FAIL_MEMORY(merge->error);
    }
    if (input->traits.lists_images) {
        return FAIL(merge->error,
                    "an annotation has the image_id \"%.*s\", which is not in \"images\"",
                    TEXT_ARGS(id));
    }
    struct box_image image = {.id = text_copy(merge->lasting, id)};
    image.has[side] = true;
    *number = (uint32_t)input->image_count + 1;
    return image.id.data ? add_image(merge, &image) : FAIL_MEMORY(merge->error);
}

/* Numbers the labels that the piece's thread first met in it. */
static bool add_labels(struct merge *merge, const struct piece *piece, enum box_side side)
{
    const struct intern *own = &merge->threads[piece->thread].piles[side].labels;
    uint32_t *numbers = merge->renumberings[piece->thread].labels[side];
    for (size_t i = piece->begin.labels[side]; i < piece->end.labels[side]; i++) {
        numbers[i] = intern_add(&merge->input->labels[side], own->texts[i]);
        if (numbers[i] == INTERN_NONE) {
            return FAIL_MEMORY(merge->error);
        }
    }
    return true;
}

static bool relabel_piece(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct merge *merge = data;
    const struct piece *piece = &merge->pieces[index];
    struct box *boxes = merge->threads[piece->thread].piles[merge->side].boxes;
    const uint32_t *numbers = merge->renumberings[piece->thread].labels[merge->side];
    for (size_t i = piece->begin.boxes[merge->side]; i < piece->end.boxes[merge->side]; i++) {
        boxes[i].label = numbers[boxes[i].label];
    }
    return true;
}

/* Leaves `items` NULL for an image that has several runs. */
static bool count_runs(struct merge *merge, const struct piece *piece, enum box_side side)
{
    const struct box_thread *thread = &merge->threads[piece->thread];
    const struct box_pile *pile = &thread->piles[side];
    size_t next_box = piece->begin.boxes[side];
    for (size_t i = piece->begin.runs[side]; i < piece->end.runs[side]; i++) {
        struct box_run run = pile->runs[i];
        uint32_t *number = &merge->renumberings[piece->thread].images[run.image];
        if (*number == 0 && !find_image(merge, thread->image_ids.texts[run.image], side, number)) {
            return false;
        }
        if (*number == IMAGE_UNLISTED) {
            merge->input->strays.count += run.count;
        } else {
            struct box_list *list = &merge->input->images[*number - 1].boxes[side];
            list->items = list->count == 0 ? &pile->boxes[next_box] : NULL;
            list->count += run.count;
        }
        next_box += run.count;
    }
    return true;
}

/* While runs are being copied, `first` counts the boxes that a list still lacks. */
static bool make_room(struct merge *merge, enum box_side side)
{
    struct box_input *input = merge->input;
    size_t total = 0;
    for (size_t i = 0; i < input->image_count; i++) {
        struct box_list *list = &input->images[i].boxes[side];
        list->first = list->items ? 0 : list->count;
        total += list->first;
    }
    struct box *room = ARENA_NEW(merge->lasting, struct box, total);
    for (size_t i = 0; room && i < input->image_count; i++) {
        struct box_list *list = &input->images[i].boxes[side];
        list->items = list->items ? list->items : room;
        room += list->first;
    }
    return room || FAIL_MEMORY(merge->error);
}

static void copy_runs(struct merge *merge, const struct piece *piece, enum box_side side)
{
    const struct box_pile *pile = &merge->threads[piece->thread].piles[side];
    size_t next_box = piece->begin.boxes[side];
    for (size_t i = piece->begin.runs[side]; i < piece->end.runs[side]; i++) {
        struct box_run run = pile->runs[i];
        uint32_t number = merge->renumberings[piece->thread].images[run.image];
        struct box_list *list =
            number == IMAGE_UNLISTED ? NULL : &merge->input->images[number - 1].boxes[side];
        if (list && list->first > 0) {
            memcpy(&list->items[list->count - list->first], &pile->boxes[next_box],
                   run.count * sizeof(struct box));
            list->first -= run.count;
        }
        next_box += run.count;
    }
}

static bool group_side(struct merge *merge, enum box_side side)
{
    if (merge->input->box_counts[side] > BOX_COUNT_LIMIT) {
        return FAIL_AS(merge->error, ERROR_LIMIT, "there are more than %d boxes", BOX_COUNT_LIMIT);
    }
    merge->input->labels[side].arena = merge->lasting;
    for (size_t i = 0; i < merge->piece_count; i++) {
        const struct piece *piece = &merge->pieces[merge->piece_order[i]];
        if (!add_labels(merge, piece, side) || !count_runs(merge, piece, side)) {
            return false;
        }
    }
    merge->side = side;
    if (merge->input->box_counts[side] == 0) {
        return true;
    }
    if (!parallel_for(merge->scratch, merge->piece_count, relabel_piece, merge, merge->error) ||
        !make_room(merge, side)) {
        return false;
    }
    for (size_t i = 0; i < merge->piece_count; i++) {
        copy_runs(merge, &merge->pieces[merge->piece_order[i]], side);
    }
    return true;
}

bool box_threads_merge(const struct context *scratch, struct arena *lasting,
                       const struct box_reading *reading, struct box_input *input,
                       struct error *error)
{
    *input = (struct box_input){.traits = reading->traits};
    struct merge merge = {.scratch = scratch,
                          .lasting = lasting,
                          .threads = reading->threads,
                          .image_ids.arena = scratch->arena,
                          .input = input,
                          .error = error};
    if (!order_pieces(&merge) || !survey_threads(&merge)) {
        return false;
    }
    for (size_t i = 0; i < merge.piece_count; i++) {
        if (!add_listings(&merge, &merge.pieces[merge.piece_order[i]])) {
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
