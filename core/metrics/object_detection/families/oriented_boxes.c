/* The oriented_detection metrics, which compare quadrilaterals. */
#include "core/metrics/object_detection/descriptors.h"

static const struct family family = {
    .name = "oriented_detection",
    .display_name = "Oriented detection",
    .keywords = STRINGS("OBB", "rotated box", "DOTA"),
    .data = DATA_ORIENTED_BOXES,
    .reference = "pycocotools' matching on the IoU that shapely gives; for voc_map, the DOTA kit",
    .schema = "gdi_image_v1",
    .task_type = "oriented_detection",
    .required_columns = STRINGS("image_id", "label", "predictions"),
};

#define QUAD(left, top, right, bottom, width, height)                                              \
    "\"poly\": " EXAMPLE_CORNERS(left, top, right, bottom)
static const char example[] = EXAMPLE_RECTANGLES(QUAD);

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
    .description =
        "The DOTA kit's mean average precision. Its leaderboard uses the 11_point interpolation.",
    .methodology = VOC_METHOD("above"),
    .protocol = "{\"convention\": \"DOTA\"}",
}};

static const struct metric rates[] = {
#include "core/metrics/object_detection/families/rate_metrics.def"
};

const struct metric_set oriented_coco_metrics = {&family, "coco_oriented", coco, COUNT_OF(coco),
                                                 METRIC_RANKING};
const struct metric_set oriented_voc_metrics = {&family, "voc_oriented", voc, COUNT_OF(voc),
                                                METRIC_RANKING};
const struct metric_set oriented_rate_metrics = {&family, "oriented_rates", rates, COUNT_OF(rates),
                                                 METRIC_POINTWISE};
