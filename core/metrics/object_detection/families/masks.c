/* The instance_segmentation metrics, which compare masks. */
#include "core/metrics/object_detection/descriptors.h"

static const struct family family = {
    .name = "instance_segmentation",
    .display_name = "Instance segmentation",
    .keywords = STRINGS("mask", "segm", "polygon"),
    .data = DATA_MASKS,
    .reference = "pycocotools 2.0.11, with iouType segm",
    .schema = "gdi_image_v1",
    .task_type = "instance_segmentation",
    .required_columns = STRINGS("image_id", "label", "predictions"),
};

#define POLYGON(left, top, right, bottom, width, height)                                           \
    "\"segmentation\": [" EXAMPLE_CORNERS(left, top, right, bottom) "]"
static const char example[] = EXAMPLE_RECTANGLES(POLYGON);

#define OVERLAP "IoU"
#define EXAMPLE_CONFIG NULL
#define EXAMPLE_KEYS ""

static const struct option *const rate_options[] = {&detection_iou_option, &detection_score_option,
                                                    &label_map_option, NULL};

static const struct metric coco[] = {
#include "core/metrics/object_detection/families/coco_metrics.def"
};

static const struct metric rates[] = {
#include "core/metrics/object_detection/families/rate_metrics.def"
};

const struct metric_set mask_coco_metrics = {&family, "coco_masks", coco, COUNT_OF(coco),
                                             METRIC_RANKING};
const struct metric_set mask_rate_metrics = {&family, "mask_rates", rates, COUNT_OF(rates),
                                             METRIC_POINTWISE};
