/* The buffers into which a box format puts what it parses. Each thread has its own, which hold one
 * chunk, file or batch of rows until merge.c takes them. */
#pragma once

#include "core/formats/boxes/input.h"

/* Consecutive boxes of one image. */
struct box_run {
    uint32_t image; /* in the thread's `image_ids` */
    uint32_t count;
    uint32_t thread; /* set by the merge */
};

enum {
    SHORT_LABEL_BITS = 9
};

struct short_label {
    uint32_t key; /* its length and bytes; 0 where the slot is free */
    uint32_t index;
};

/* One side's boxes on one thread. */
struct box_buffer {
    struct intern labels;
    struct short_label short_labels[1 << SHORT_LABEL_BITS]; /* a cache of `labels` */
    struct box *boxes;
    size_t count, capacity;
    struct shape **shapes; /* for each box, or for none */
    size_t shape_capacity;
    struct box_run *runs;
    size_t run_count, run_capacity;
};

struct box_thread {
    struct arena *result_arena; /* for what outlives the parsing */
    struct arena *scratch;
    struct intern image_ids;
    struct box_buffer buffers[SIDE_COUNT];
    struct box_image *images;
    size_t image_count, image_capacity;
    struct box_label *categories;
    size_t category_count, category_capacity;

    struct box_traits seen; /* what this thread's part of the input shows */
    double *numbers;        /* a buffer for one polygon or line */
    size_t number_capacity;
    char *slab; /* free memory for shapes */
    size_t slab_left, slab_bytes;
    char padding[128]; /* keeps the next thread off these cache lines */
};

void box_thread_start(struct box_thread *thread, struct arena *result_arena, struct arena *scratch);

/* Makes `numbers` hold that many, up to the limit for one shape. */
bool box_thread_reserve_numbers(struct box_thread *thread, size_t count, struct error *error);

/* Both copy their texts. `image.cells` has `cell_count` entries. */
bool box_thread_add_image(struct box_thread *thread, struct box_image image, size_t cell_count,
                          struct error *error);
bool box_thread_add_category(struct box_thread *thread, struct box_label category,
                             struct error *error);

/* A shape whose `data` is the `bytes` that follow it. NULL when memory is short. */
struct shape *box_thread_new_shape(struct box_thread *thread, size_t bytes);

/* A shape with a copy of `count` pairs of x and y. NULL when memory is short. */
struct shape *box_thread_keep_points(struct box_thread *thread, const double *points, size_t count);

/* The same for keypoints of `size` numbers each, 2 or 3, which it overwrites. An object's
 * unlabelled points become NaN, and if all are unlabelled it gets none. */
struct shape *box_thread_keep_keypoints(struct box_thread *thread, enum box_side side,
                                        double *numbers, size_t count, size_t size);

/* `shape` may be NULL. Refuses an object of negative size; the caller says where it is. */
bool box_thread_add(struct box_thread *thread, enum box_side side, struct text image_id,
                    struct text label, const struct box *box, struct shape *shape,
                    struct error *error);
