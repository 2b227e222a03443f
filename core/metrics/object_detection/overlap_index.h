/* Finds the objects of an image that a detection overlaps. Objects are kept by class and from left
 * to right, so a crowded image costs a detection only its neighbours. */
#pragma once

#include "core/base/context.h"
#include "core/data/boxes.h"

struct overlap_rule {
    const struct class_map *map; /* NULL: objects of any class are found */
    double least_iou;            /* above 0 */
    /* VOC: corners are inclusive. Otherwise COCO, where the overlap with a crowd is the share of
     * the detection that it covers. */
    bool whole_pixels;
};

struct object_overlap {
    double iou;
    uint32_t object; /* its place in the image's list */
};

struct scored_detection {
    double score;
    uint32_t detection; /* its place in the image's list */
};

/* One thread's view of one image. */
struct overlap_index {
    size_t image;
    struct box_list objects;
    struct box_list detections;
    uint64_t *taken_flags; /* one for each object, zeroed: for the visitor's use */
    struct object_overlap *candidates;
    struct scored_detection *ranked;
};

/* Fills `candidates`, the best first; of equal ones, the later in the file comes first. */
size_t overlaps_of_detection(struct overlap_index *overlaps, const struct box *detection);

/* Fills `contenders` with the detections that have a candidate, by falling score, then file order.
 */
size_t overlaps_rank_detections(struct overlap_index *overlaps);

/* Visits every image, on all threads. */
bool overlaps_each_image(const struct context *context, const struct boxes *boxes,
                         struct overlap_rule rule,
                         void (*visit)(void *data, struct overlap_index *overlaps), void *data,
                         struct error *error);
