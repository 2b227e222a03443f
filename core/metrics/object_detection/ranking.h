/* Each class's detections by falling score; ties go by image, then by file order. The dataset is
 * sorted once, and a selection picks its detections out of that order. */
#pragma once

#include "core/metrics/object_detection/family.h"

struct ranked_detection {
    uint32_t detection; /* its number in the dataset */
    uint32_t image;
    unsigned depth : 31; /* how many of its image and class rank before it */
    unsigned tied : 1;   /* the one before it has the same image and score */
};

/* Class c has items[starts[c] .. starts[c + 1]). */
struct detection_ranking {
    struct ranked_detection *items;
    uint32_t *starts;
};

/* Of the scope's selection. */
bool ranking_of(const struct scope *scope, const struct class_map *map,
                const struct detection_ranking **ranking, struct error *error);

static inline const struct box *ranked_box(const struct boxes *boxes,
                                           struct ranked_detection ranked)
{
    struct box_list list = boxes->detections[ranked.image];
    return &list.items[ranked.detection - list.first];
}
