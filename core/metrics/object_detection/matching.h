/* Decides which detections are right. A detection never affects one with a higher score, so one
 * matching serves every score threshold and every cap on detections. */
#pragma once

#include "core/metrics/object_detection/family.h"

enum {
    THRESHOLD_COUNT = 10, /* COCO's IoU thresholds: 0.50, 0.55 ... 0.95 */
    THRESHOLD_OF_50 = 0,
    THRESHOLD_OF_75 = 5
};

enum match_convention {
    CONVENTION_COCO,
    CONVENTION_VOC
};

/* A bit for each IoU threshold. A detection with neither is left out. */
struct match_flags {
    uint16_t hits;
    uint16_t false_alarms;
};

#define MATCHED_NOTHING UINT32_MAX
#define MATCHED_IGNORED (UINT32_MAX - 1)

/* Its arrays have an entry for each detection of the dataset. */
struct detection_matches {
    const struct class_map *map;
    enum match_convention convention;
    /* COCO's from an iou_threshold of 0.5 has all ten; any other has the one that was asked for. */
    size_t threshold_count;
    struct match_flags *all_flags[SIZE_COUNT]; /* VOC has SIZE_ALL only */
    /* COCO only: the object's place in the image's list, at the first threshold and any size. */
    uint32_t *matched_object;
};

/* The point's score threshold plays no part. */
bool matching_of(const struct scope *scope, struct operating_point point,
                 enum match_convention convention, const struct detection_matches **matching,
                 struct error *error);

/* Whether the object is one to be found. */
static inline bool matching_expects(const struct detection_matches *matching, enum box_size size,
                                    const struct box *object)
{
    return box_is_target(object) &&
           (matching->convention == CONVENTION_VOC ? !object->difficult
                                                   : box_size_holds(size, object->area));
}
