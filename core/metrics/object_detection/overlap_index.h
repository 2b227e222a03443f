/* Finds the object that a detection overlaps most, among those that the caller still wants.
 *
 * An image's objects are grouped by class, and a large group is kept in a k-d tree. So a crowded
 * image costs each detection a nearest-neighbour search, and not a scan of all the boxes. */
#pragma once

#include "core/base/context.h"
#include "core/data/boxes.h"

/* Two words of bits whose meaning is the caller's, such as the thresholds at which the object has
 * not been matched yet. */
struct object_flags {
    uint64_t words[2];
};

struct object_overlap {
    double iou;      /* or the OKS of keypoints */
    uint32_t object; /* its place in the image's list */
    uint32_t slot;   /* its place in the index */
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
    struct object_flags *flags; /* for each object */
    struct scored_detection *ranked;
};

struct overlap_rule {
    const struct class_map *map; /* NULL: objects of any class are found */
    struct overlap_settings settings;
    /* Pascal VOC: the corners of boxes are inclusive, and a crowd is measured as any object is. */
    bool as_voc;
    bool first_on_tie; /* else the later in the file wins, as in pycocotools */

    /* Sets the `flags` of the image's objects. */
    void (*set_flags)(void *data, struct overlap_index *index);
    void (*visit)(void *data, struct overlap_index *index);
    void *data;
};

/* Visits every image, on all threads. */
bool overlaps_each_image(const struct context *context, const struct boxes *boxes,
                         struct overlap_rule rule, struct error *error);

/* Fills `ranked` with the detections that may overlap an object enough, by falling score and then
 * in file order. Returns their number. */
size_t overlaps_rank_detections(struct overlap_index *index);

/* Chooses the detection that the next two functions are about. */
void overlaps_select(struct overlap_index *index, uint32_t detection);

/* The best of the objects that have any of the `wanted` bits in that word of their flags. False if
 * none reaches the rule's least overlap. */
bool overlaps_best(struct overlap_index *index, size_t word, uint64_t wanted,
                   struct object_overlap *best);

void overlaps_clear_flags(struct overlap_index *index, struct object_overlap object, size_t word,
                          uint64_t bits);
