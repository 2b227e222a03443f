/* Adds images, categories and boxes to one thread's buffers, and checks their limits. */
#include "core/formats/boxes/collector.h"

#include <math.h>

#include "core/base/number.h"

void box_thread_start(struct box_thread *thread, struct arena *result_arena, struct arena *scratch)
{
    *thread = (struct box_thread){
        .result_arena = result_arena, .scratch = scratch, .image_ids.arena = scratch};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        thread->buffers[side].labels.arena = scratch;
    }
}

bool box_thread_reserve_numbers(struct box_thread *thread, size_t count, struct error *error)
{
    if (count > SHAPE_NUMBER_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "a shape has more than %d numbers", SHAPE_NUMBER_LIMIT);
    }
    return ARRAY_RESERVE(thread->scratch, thread->numbers, thread->number_capacity, count) ||
           FAIL_MEMORY(error);
}

struct shape *box_thread_new_shape(struct box_thread *thread, size_t bytes)
{
    enum {
        FIRST_SLAB_BYTES = 4 << 10,
        LAST_SLAB_BYTES = 4 << 20,
        SLAB_HEADER_BYTES = 256 /* left for the arena, so that a slab fills whole huge pages */
    };
    bytes = sizeof(struct shape) + (bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    if (bytes > thread->slab_left) {
        thread->slab_bytes = MIN(MAX(2 * thread->slab_bytes, FIRST_SLAB_BYTES), LAST_SLAB_BYTES);
        size_t size = MAX(bytes, thread->slab_bytes - SLAB_HEADER_BYTES);
        thread->slab = arena_alloc(thread->result_arena, size, 1);
        thread->slab_left = thread->slab ? size : 0;
        if (!thread->slab) {
            return NULL;
        }
    }
    struct shape *shape = (struct shape *)thread->slab;
    shape->data = shape + 1;
    thread->slab += bytes;
    thread->slab_left -= bytes;
    return shape;
}

struct shape *box_thread_keep_points(struct box_thread *thread, const double *points, size_t count)
{
    struct shape *shape = box_thread_new_shape(thread, 2 * count * sizeof *points);
    if (shape && count > 0) {
        memcpy(shape + 1, points, 2 * count * sizeof *points);
        shape->count = (uint32_t)count;
        shape->bounds = corners_around(points, count);
    }
    return shape;
}

/* Without a visibility, Ultralytics marks a missing point by a negative coordinate. */
struct shape *box_thread_keep_keypoints(struct box_thread *thread, enum box_side side,
                                        double *numbers, size_t count, size_t size)
{
    bool any_labelled = false;
    for (size_t i = 0; i < count; i++) {
        double x = numbers[i * size], y = numbers[i * size + 1];
        bool is_labelled =
            side == SIDE_DETECTIONS || (size == 3 ? numbers[i * size + 2] > 0 : x >= 0 && y >= 0);
        numbers[2 * i] = is_labelled ? x : NAN;
        numbers[2 * i + 1] = is_labelled ? y : NAN;
        any_labelled |= is_labelled;
    }
    return box_thread_keep_points(thread, numbers, any_labelled ? count : 0);
}

/* An absent text stays absent. */
static bool keep(struct box_thread *thread, struct text *text)
{
    return !text->data || (*text = text_copy(thread->result_arena, *text)).data;
}

bool box_thread_add_image(struct box_thread *thread, struct box_image image, size_t cell_count,
                          struct error *error)
{
    struct text *cells =
        cell_count ? ARENA_NEW(thread->result_arena, struct text, cell_count) : NULL;
    bool kept = (cells || !cell_count) && keep(thread, &image.id) && keep(thread, &image.file_name);
    for (size_t i = 0; kept && i < cell_count; i++) {
        cells[i] = image.cells ? image.cells[i] : (struct text){0};
        kept = keep(thread, &cells[i]);
    }
    if (!kept || !ARRAY_RESERVE(thread->scratch, thread->images, thread->image_capacity,
                                thread->image_count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (!(image.width > 0 && image.height > 0)) {
        image.width = image.height = 0;
    }
    image.cells = cells;
    thread->images[thread->image_count++] = image;
    return true;
}

/* Spaces around a class's name mean nothing. */
static bool trim_label(struct text *label, struct error *error)
{
    if (label->size > 0 && (label->data[0] <= ' ' || label->data[label->size - 1] <= ' ')) {
        *label = text_trim(*label);
    }
    if (label->size > BOX_LABEL_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "a class's name or id is over %d bytes",
                       BOX_LABEL_LIMIT);
    }
    return label->size > 0 || FAIL(error, "a class's name or id is empty");
}

bool box_thread_add_category(struct box_thread *thread, struct box_label category,
                             struct error *error)
{
    if (!trim_label(&category.id, error) ||
        (category.name.data && !trim_label(&category.name, error))) {
        return false;
    }
    if (!keep(thread, &category.id) || !keep(thread, &category.name) ||
        !keep(thread, &category.parent) ||
        !ARRAY_RESERVE(thread->scratch, thread->categories, thread->category_capacity,
                       thread->category_count + 1)) {
        return FAIL_MEMORY(error);
    }
    thread->categories[thread->category_count++] = category;
    return true;
}

static bool extend_run(struct box_thread *thread, enum box_side side, struct text image_id)
{
    struct box_buffer *buffer = &thread->buffers[side];
    if (buffer->run_count > 0) {
        struct box_run *run = &buffer->runs[buffer->run_count - 1];
        if (text_equal(thread->image_ids.texts[run->image], image_id)) {
            run->count++;
            return true;
        }
    }
    uint32_t image = intern_add(&thread->image_ids, image_id);
    if (image == INTERN_NONE || !ARRAY_RESERVE(thread->scratch, buffer->runs, buffer->run_capacity,
                                               buffer->run_count + 1)) {
        return false;
    }
    buffer->runs[buffer->run_count++] = (struct box_run){.image = image, .count = 1};
    return true;
}

/* Most labels are ids of up to three bytes, which a small table finds without hashing a text. */
static inline bool number_label(struct box_buffer *buffer, struct text label, uint32_t *index,
                                struct error *error)
{
    const unsigned char *bytes = (const unsigned char *)label.data;
    uint32_t key = label.size - 1 < 3
                       ? (uint32_t)label.size << 24 | (uint32_t)bytes[0] << 16 |
                             (uint32_t)bytes[label.size / 2] << 8 | bytes[label.size - 1]
                       : 0;
    struct short_label *known = &buffer->short_labels[key * 0x9e3779b1U >> (32 - SHORT_LABEL_BITS)];
    if (key != 0 && known->key == key) {
        *index = known->index;
        return true;
    }
    if (!trim_label(&label, error)) {
        return false;
    }
    *index = intern_add(&buffer->labels, label);
    *known = (struct short_label){key, *index};
    return *index != INTERN_NONE || FAIL_MEMORY(error);
}

bool box_thread_add(struct box_thread *thread, enum box_side side, struct text image_id,
                    struct text label, const struct box *box, struct shape *shape,
                    struct error *error)
{
    bool inverted = (box->width < 0) | (box->height < 0);
    thread->seen.inverted_count += inverted;
    if (inverted && side == SIDE_OBJECTS) {
        return FAIL(error, "a true box (\"bbox\") has a negative size: width %s, height %s",
                    number_brief(box->width).text, number_brief(box->height).text);
    }
    if (!isfinite(box->x + box->width) || !isfinite(box->y + box->height)) {
        return FAIL(error, "a box (\"bbox\") is too large for its edges to be numbers");
    }
    struct box_buffer *buffer = &thread->buffers[side];
    uint32_t label_index;
    if (!number_label(buffer, label, &label_index, error)) {
        return false;
    }
    if (!extend_run(thread, side, image_id) ||
        !ARRAY_RESERVE(thread->scratch, buffer->boxes, buffer->capacity, buffer->count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (label_index >= BOX_CLASS_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "an input may have %d classes at most", BOX_CLASS_LIMIT);
    }
    if (shape) {
        if (!ARRAY_RESERVE(thread->scratch, buffer->shapes, buffer->shape_capacity,
                           buffer->count + 1)) {
            return FAIL_MEMORY(error);
        }
        buffer->shapes[buffer->count] = shape;
    }
    buffer->boxes[buffer->count] = *box;
    buffer->boxes[buffer->count++].label = label_index;
    return true;
}
