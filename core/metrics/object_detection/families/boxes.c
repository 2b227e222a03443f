/* The object_detection metrics, which compare upright boxes. */
#include "core/metrics/object_detection/descriptors.h"

static const struct family family = {
    .name = "object_detection",
    .display_name = "Object detection",
    .data = DATA_BOXES,
    .reference = "pycocotools 2.0.11; for Pascal VOC, py-faster-rcnn's voc_eval",
    .schema = "gdi_image_v1",
    .task_type = "detection",
    .required_columns = STRINGS("image_id", "label", "predictions"),
};

#define BOX(left, top, right, bottom, width, height)                                               \
    "\"bbox\": [" #left ", " #top ", " #width ", " #height "]"
static const char example[] = EXAMPLE_RECTANGLES(BOX);

#define OVERLAP "IoU"
#define EXAMPLE_CONFIG NULL
#define EXAMPLE_KEYS ""

static const struct option *const rate_options[] = {&detection_iou_option, &detection_score_option,
                                                    &label_map_option, NULL};

static const struct metric coco[] = {
#include "core/metrics/object_detection/families/coco_metrics.def"
};

static const struct metric voc[] = {{
    VOC_MAP,
    .description = "Pascal VOC's mean average precision.",
    .methodology =
        "Corners are inclusive, so every width and height gains one pixel. " VOC_METHOD("at least"),
    .protocol = "{\"convention\": \"Pascal VOC\", \"corners\": \"inclusive\"}",
}};

static const struct metric rates[] = {
#include "core/metrics/object_detection/families/rate_metrics.def"
};

const struct metric_set coco_metrics = {&family, "coco_detection", coco, COUNT_OF(coco),
                                        METRIC_RANKING};
const struct metric_set voc_metrics = {&family, "voc_detection", voc, COUNT_OF(voc),
                                       METRIC_RANKING};
const struct metric_set detection_rate_metrics = {&family, "detection_rates", rates,
                                                  COUNT_OF(rates), METRIC_POINTWISE};
