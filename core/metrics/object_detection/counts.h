/* Counts of objects, hits and false alarms at one IoU and score threshold, by image and class. */
#pragma once

#include "core/metrics/object_detection/matching.h"

struct detection_counts {
    double objects; /* crowds are not counted */
    double hits;
    double false_alarms;
    double iou_sum; /* of the hits; 0 where the threshold adapts, since AP has no use for it */
};

struct class_detection_counts {
    struct detection_counts counts;
    uint32_t class_index;
};

struct image_class_counts {
    struct class_detection_counts *cells;
    size_t count;
};

/* The arrays have an entry for each image. */
struct image_counts {
    struct image_class_counts *by_class;
    struct detection_counts *images; /* the total */
    double *score_thresholds;
    size_t negative_scores; /* detections that have one */
    size_t scores_above_one, score_count;
};

bool image_counts_of(const struct scope *scope, struct operating_point point,
                     const struct image_counts **image_counts, struct error *error);

/* Each class's total over the scope's images, or NULL when memory is short. */
struct detection_counts *counts_by_class(const struct scope *scope, const struct class_map *map,
                                         const struct image_counts *image_counts);

/* The counts of each class over the whole scope, which the charts start from. */
struct class_totals {
    struct operating_point point;
    const struct detection_matches *matching;
    const struct detection_counts *totals; /* by class */
    uint32_t *commonest; /* the classes that occur: most objects first, then most alarms */
    size_t count;
    size_t count_with_objects;
};

bool class_totals_of(const struct scope *scope, const struct config *config,
                     struct class_totals *classes, struct error *error);

static inline void counts_add(struct detection_counts *total, struct detection_counts part,
                              double weight)
{
    total->objects += part.objects * weight;
    total->hits += part.hits * weight;
    total->false_alarms += part.false_alarms * weight;
    total->iou_sum += part.iou_sum * weight;
}
