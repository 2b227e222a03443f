/* What the four detection families have in common. They differ only in how the dataset measures
 * overlap. */
#pragma once

#include "core/data/boxes.h"
#include "core/metrics/metric.h"

extern const struct option detection_iou_option, detection_score_option;

extern const struct detail detection_confusion_detail, detection_curves_detail,
    detection_best_f1_detail, detection_tide_detail;
extern const struct detail *const detection_details[];

extern const struct explainer detection_misses_explainer, detection_false_alarms_explainer,
    detection_mistakes_explainer, detection_iou_explainer;

static inline const struct boxes *boxes_of(const struct scope *scope)
{
    return scope->dataset->content;
}

/* How many times an image counts. */
static inline uint32_t image_weight(const struct scope *scope, size_t image)
{
    return scope->resample_counts ? scope->resample_counts[image] : 1;
}

/* The class with this name, or else this id, or INTERN_NONE. */
uint32_t detection_find_class(const struct scope *scope, const struct class_map *map,
                              struct text name);

/* Sets the output's classes to the first `class_count` of these, less the empty supercategories. */
void detection_drop_parents(const struct scope *scope, struct class_score *classes,
                            struct metric_output *output);

/* Which detections count as found objects or false alarms. */
struct operating_point {
    const struct class_map *map;
    const double *sigmas; /* for keypoints; equal lists have the same address */
    double iou_threshold;
    double score_threshold;
    /* 1 if each image lowers the threshold to take in what its weak detections do to AP. As wide as
     * the other fields, since a point is a cache key and may have no padding. */
    uint64_t adapts_to_images;
};

/* Whether the metric takes detections of any score, as AP does. */
bool detection_ranks_all_scores(const struct config *config);

/* The metric's own. One that ranks all scores is charted at an IoU of 0.5 and a score of 0.25. */
bool detection_operating_point(const struct scope *scope, const struct config *config,
                               struct operating_point *point, struct error *error);
