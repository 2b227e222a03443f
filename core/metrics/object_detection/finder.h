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

struct candidate {
    double iou;
    uint32_t object; /* its place in the image's list */
};

struct contender {
    double score;
    uint32_t detection; /* its place in the image's list */
};

/* One thread's view of one image. */
struct finder {
    size_t image;
    struct box_list objects;
    struct box_list detections;
    uint64_t *marks; /* one for each object, zeroed: for the visitor's use */
    struct candidate *candidates;
    struct contender *contenders;
};

/* Fills `candidates`, the best first; of equal ones, the later in the file comes first. */
size_t finder_candidates(struct finder *finder, const struct box *detection);

/* Fills `contenders` with the detections that have a candidate, by falling score, then file order.
 */
size_t finder_contenders(struct finder *finder);

/* Visits every image, on all threads. */
bool finder_each_image(const struct context *context, const struct boxes *boxes,
                       struct overlap_rule rule, void (*visit)(void *data, struct finder *finder),
                       void *data, struct error *error);
