/* What the descriptors of the detection metrics are made of. Each file in families/ defines one
 * family. Those that have the same metrics include the same rows, from the .def files there. */
#pragma once

#include "core/metrics/object_detection/curves.h"

enum coco_statistic {
    MAP,
    MAP_50,
    MAP_75,
    MAP_SMALL,
    MAP_MEDIUM,
    MAP_LARGE,
    AR_1,
    AR_10,
    AR_100,
    AR_50,
    AR_75,
    AR_SMALL,
    AR_MEDIUM,
    AR_LARGE,
    AP
};

enum detection_rate {
    PRECISION,
    RECALL,
    F1,
    MISSED_DETECTION_RATE,
    MEAN_IOU
};

/* `which` is an enum coco_statistic for the first, and an enum detection_rate for the second. */
bool coco_statistic_compute(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error);
bool detection_rate_compute(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error);
bool voc_map_compute(const struct metric *metric, const struct scope *scope,
                     const struct config *config, struct metric_output *output,
                     struct error *error);

extern const struct option max_detections_option, max_poses_option, detection_class_option,
    voc_interpolation_option;

#define MATCHING_METHOD                                                                            \
    "In each image and class, detections are taken by falling score, up to the cap. Each takes "   \
    "the free object that it overlaps most, if their overlap is at least the threshold. Crowds "   \
    "are "                                                                                         \
    "never missed, and detections inside them are left out. "
#define PRECISION_METHOD                                                                           \
    MATCHING_METHOD "A class's precision is made non-increasing and read at 101 recalls from 0 "   \
                    "to 1; its AP is their mean. Classes without objects are left out. "
#define RECALL_METHOD                                                                              \
    MATCHING_METHOD "The share of each class's objects that are found is averaged over the "       \
                    "thresholds 0.50, 0.55 ... 0.95 and over the classes that have objects. "
#define ALL_THRESHOLDS "AP is averaged over the thresholds 0.50, 0.55 ... 0.95 and over classes."
#define SIZE_METHOD                                                                                \
    " Objects of other sizes, detections that take them and unmatched detections of other sizes "  \
    "are left out. An object is sized by its `area`, else by the area of its shape."

#define PROTOCOL(settings) "{\"convention\": \"COCO\", " settings "}"
#define IOU_GRID "\"iou\": \"0.50:0.05:0.95\", "
#define AP_PROTOCOL(iou, area) PROTOCOL(iou "\"area\": \"" area "\", \"recall_points\": 101")
#define AR_PROTOCOL(area) PROTOCOL(IOU_GRID "\"area\": \"" area "\"")

#define RATE_METHOD                                                                                \
    "Detections that reach score_threshold are taken by falling score. Each takes the free "       \
    "object of its class that it overlaps most, if their overlap is at least iou_threshold; "      \
    "otherwise it is a false alarm. Crowds are never missed, and detections inside them are "      \
    "neither right nor wrong. The counts are pooled over all images and classes. "

#define STATISTIC_WITH(statistic, ...)                                                             \
    .which = (statistic), .options = OPTIONS(__VA_ARGS__, &label_map_option), .max = 1,            \
    .has_classes = true, .compute = coco_statistic_compute, .details = detection_details,          \
    .explainer = (statistic) >= AR_1 && (statistic) <= AR_LARGE ? &detection_misses_explainer      \
                                                                : &detection_mistakes_explainer
#define STATISTIC(statistic) STATISTIC_WITH(statistic, &max_detections_option)

#define RATE(rate)                                                                                 \
    .which = (rate), .options = rate_options, .max = 1, .has_classes = true,                       \
    .compute = detection_rate_compute, .details = detection_details,                               \
    .protocol = "{\"matching\": \"COCO, without a cap or size ranges\", \"average\": \"pooled\"}"

#define VOC_MAP                                                                                    \
    .name = "voc_map", .display_name = "VOC mAP", .max = 1,                                        \
    .options = OPTIONS(&voc_interpolation_option, &detection_iou_option, &label_map_option),       \
    .has_classes = true, .compute = voc_map_compute, .details = detection_details,                 \
    .explainer = &detection_mistakes_explainer,                                                    \
    .example = {example, NULL, (1 + 0.75 + 0.75) / 3 / 2,                                          \
                "Helmets rank hit, false alarm, hit, hit: the best precision from each hit on is " \
                "1, 3/4 and 3/4. The missed vest has an AP of 0."}
#define VOC_METHOD(test)                                                                           \
    "Detections are taken by falling score, with no cap, and each looks only at the object of "    \
    "its class that it overlaps most. If their IoU is " test                                       \
    " the threshold, the detection is a hit when that object is free, a false alarm when it is "   \
    "taken, and left out when it is difficult or a crowd. A class's AP is the area under its "     \
    "non-increasing precision curve, or that curve's mean at 11 recalls. Classes without objects " \
    "are left out of the mean."

/* The scene of every worked example, with each shape as JSON keys. A small, a medium and a large
 * helmet are found with overlaps of 1, 0.8 and 0.6 and scores of 0.9, 0.7 and 0.6. A medium false
 * alarm scores 0.8, and a large vest is missed. */
#define EXAMPLE_SCENE(small, medium, large, vest, found_small, alarm, found_medium, found_large)   \
    "{\"image_size\": [640, 480], \"table\": {\"rows\": ["                                         \
    "{\"image_id\": 1, \"label\": [{\"class\": \"helmet\", " small "}, "                           \
    "{\"class\": \"helmet\", " medium "}], \"predictions\": ["                                     \
    "{\"class\": \"helmet\", " found_small ", \"score\": 0.9}, "                                   \
    "{\"class\": \"helmet\", " alarm ", \"score\": 0.8}, "                                         \
    "{\"class\": \"helmet\", " found_medium ", \"score\": 0.7}]}, "                                \
    "{\"image_id\": 2, \"label\": [{\"class\": \"helmet\", " large "}, "                           \
    "{\"class\": \"vest\", " vest "}], \"predictions\": ["                                         \
    "{\"class\": \"helmet\", " found_large ", \"score\": 0.6}]}]}}"

/* The same in rectangles, each written by SHAPE(left, top, right, bottom, width, height). */
#define EXAMPLE_RECTANGLES(SHAPE)                                                                  \
    EXAMPLE_SCENE(SHAPE(200, 100, 220, 120, 20, 20), SHAPE(300, 100, 350, 150, 50, 50),            \
                  SHAPE(200, 100, 300, 200, 100, 100), SHAPE(200, 220, 300, 370, 100, 150),        \
                  SHAPE(200, 100, 220, 120, 20, 20), SHAPE(500, 300, 540, 340, 40, 40),            \
                  SHAPE(300, 100, 350, 140, 50, 40), SHAPE(200, 100, 300, 160, 100, 60))
#define EXAMPLE_CORNERS(left, top, right, bottom)                                                  \
    "[" #left ", " #top ", " #right ", " #top ", " #right ", " #bottom ", " #left ", " #bottom "]"
