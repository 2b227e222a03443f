/* The keypoints metrics, which compare poses by their object keypoint similarity (OKS). */
#include "core/metrics/object_detection/descriptors.h"
#include "core/metrics/object_detection/sigmas.h"

static const struct family family = {
    .name = "keypoints",
    .display_name = "Keypoints",
    .keywords = STRINGS("pose", "OKS", "landmark"),
    .data = DATA_KEYPOINTS,
    .reference = "pycocotools 2.0.11, with iouType keypoints",
    .schema = "gdi_image_v1",
    .task_type = "keypoints",
    .required_columns = STRINGS("image_id", "label", "predictions"),
};

/* Five points: three at (x, y), and then two that are either there or far away. */
#define POINT(x, y) #x ", " #y ", 2"
#define POSE(x, y, width, height, fourth, fifth)                                                   \
    "\"bbox\": [" #x ", " #y ", " #width ", " #height "], \"keypoints\": [" POINT(                 \
        x, y) ", " POINT(x, y) ", " POINT(x, y) ", " POINT(fourth, y) ", " POINT(fifth, y) "]"
static const char example[] =
    EXAMPLE_SCENE(POSE(200, 100, 20, 20, 200, 200), POSE(300, 100, 50, 50, 300, 300),
                  POSE(200, 100, 100, 100, 200, 200), POSE(200, 220, 100, 150, 200, 200),
                  POSE(200, 100, 20, 20, 200, 200), POSE(500, 300, 40, 40, 500, 500),
                  POSE(300, 100, 50, 40, 300, 600), POSE(200, 100, 100, 60, 600, 600));

#define OVERLAP "OKS"
#define SIGMAS "\"sigmas\": [0.05, 0.05, 0.05, 0.05, 0.05]"
#define EXAMPLE_CONFIG "{" SIGMAS "}"
#define EXAMPLE_KEYS SIGMAS ", "

#define OKS_METHOD                                                                                 \
    "The overlap is OKS: the mean over an object's labelled points of exp(-distance^2 / (8 area "  \
    "sigma^2)). An object without any is not expected, and excuses one detection near its box. "
#define OKS_GRID "\"oks\": \"0.50:0.05:0.95\", "
#define POSE_AR_PROTOCOL(oks, area) PROTOCOL(oks "\"area\": \"" area "\"")
#define POSE_STATISTIC(statistic) STATISTIC_WITH(statistic, &max_poses_option, &sigmas_option)

static const struct option *const rate_options[] = {&detection_iou_option, &detection_score_option,
                                                    &sigmas_option, &label_map_option, NULL};

static const struct metric coco[] = {
    {
        POSE_STATISTIC(MAP),
        .name = "map",
        .display_name = "Keypoint mAP 50-95",
        .description = "COCO's mean average precision: the main score of a pose model.",
        .methodology = OKS_METHOD PRECISION_METHOD ALL_THRESHOLDS,
        .protocol = AP_PROTOCOL(OKS_GRID, "all"),
        .example = {example, EXAMPLE_CONFIG, (3 * 84.25 + 4 * 56 + 3 * 34) / 101 / 10 / 2,
                    "Three helmets have 5, 4 and 3 of 5 points right. Their AP is 84.25/101 at the "
                    "3 thresholds up to 0.6, 56/101 at the 4 up to 0.8 and 34/101 at the last 3. "
                    "The missed vest has 0."},
    },
    {
        POSE_STATISTIC(MAP_50),
        .name = "map_50",
        .display_name = "Keypoint mAP 50",
        .description = "Mean average precision where a rough pose, an OKS of 0.5, is enough.",
        .methodology = OKS_METHOD PRECISION_METHOD "The threshold is 0.5.",
        .protocol = AP_PROTOCOL("\"oks\": \"0.50\", ", "all"),
        .example = {example, EXAMPLE_CONFIG, (34 + 67 * 0.75) / 101 / 2,
                    "Helmets rank hit, false alarm, hit, hit: precision is 1 at 34 recalls and 3/4 "
                    "at the other 67. The missed vest has an AP of 0."},
    },
    {
        POSE_STATISTIC(MAP_75),
        .name = "map_75",
        .display_name = "Keypoint mAP 75",
        .description = "Mean average precision where poses must fit well, at an OKS of 0.75.",
        .methodology = OKS_METHOD PRECISION_METHOD "The threshold is 0.75.",
        .protocol = AP_PROTOCOL("\"oks\": \"0.75\", ", "all"),
        .example = {example, EXAMPLE_CONFIG, (34 + 33 * 2 / 3.0) / 101 / 2,
                    "Two helmets of three fit well enough: precision is 1 at 34 recalls, 2/3 at 33 "
                    "and 0 at the rest. The missed vest has an AP of 0."},
    },
    {
        POSE_STATISTIC(MAP_MEDIUM),
        .name = "map_medium",
        .display_name = "Keypoint mAP, medium objects",
        .description = "mAP 50-95 for objects from 32 x 32 to 96 x 96 pixels.",
        .methodology = OKS_METHOD PRECISION_METHOD ALL_THRESHOLDS SIZE_METHOD,
        .protocol = AP_PROTOCOL(OKS_GRID, "1024 to 9216"),
        .example = {example, EXAMPLE_CONFIG, 0.35,
                    "The medium helmet is found at 7 thresholds of 10, after a medium false alarm, "
                    "so with a precision of 1/2."},
    },
    {
        POSE_STATISTIC(MAP_LARGE),
        .name = "map_large",
        .display_name = "Keypoint mAP, large objects",
        .description = "mAP 50-95 for objects of 96 x 96 pixels and more.",
        .methodology = OKS_METHOD PRECISION_METHOD ALL_THRESHOLDS SIZE_METHOD,
        .protocol = AP_PROTOCOL(OKS_GRID, "9216 and more"),
        .example = {example, EXAMPLE_CONFIG, 0.15,
                    "The large helmet is found at 3 thresholds of 10, and the vest at none."},
    },
    {
        POSE_STATISTIC(AR_100),
        .name = "ar",
        .display_name = "Keypoint AR 50-95",
        .description = "Average recall with all poses, up to max_detections.",
        .methodology = OKS_METHOD RECALL_METHOD "The cap is max_detections.",
        .protocol = POSE_AR_PROTOCOL(OKS_GRID, "all"),
        .example = {example, EXAMPLE_CONFIG, (10 + 7 + 3) / 30.0 / 2,
                    "The helmets are found at 10, 7 and 3 thresholds of 10. The vest is missed."},
    },
    {
        POSE_STATISTIC(AR_50),
        .name = "ar_50",
        .display_name = "Keypoint AR 50",
        .description = "The share of objects that are found with an OKS of 0.5.",
        .methodology = OKS_METHOD MATCHING_METHOD
        "Recall at a threshold of 0.5 is averaged over the classes that have objects.",
        .protocol = POSE_AR_PROTOCOL("\"oks\": \"0.50\", ", "all"),
        .example = {example, EXAMPLE_CONFIG, 0.5,
                    "All the helmets are found, and the vest is missed."},
    },
    {
        POSE_STATISTIC(AR_75),
        .name = "ar_75",
        .display_name = "Keypoint AR 75",
        .description = "The share of objects that are found with an OKS of 0.75.",
        .methodology = OKS_METHOD MATCHING_METHOD
        "Recall at a threshold of 0.75 is averaged over the classes that have objects.",
        .protocol = POSE_AR_PROTOCOL("\"oks\": \"0.75\", ", "all"),
        .example = {example, EXAMPLE_CONFIG, 2 / 3.0 / 2,
                    "Two helmets of three fit well enough, and the vest is missed."},
    },
    {
        POSE_STATISTIC(AR_MEDIUM),
        .name = "ar_medium",
        .display_name = "Keypoint AR, medium objects",
        .description = "Average recall for objects from 32 x 32 to 96 x 96 pixels.",
        .methodology = OKS_METHOD RECALL_METHOD "The cap is max_detections." SIZE_METHOD,
        .protocol = POSE_AR_PROTOCOL(OKS_GRID, "1024 to 9216"),
        .example = {example, EXAMPLE_CONFIG, 0.7,
                    "The one medium object has an OKS of 0.8, which meets 7 thresholds of 10."},
    },
    {
        POSE_STATISTIC(AR_LARGE),
        .name = "ar_large",
        .display_name = "Keypoint AR, large objects",
        .description = "Average recall for objects of 96 x 96 pixels and more.",
        .methodology = OKS_METHOD RECALL_METHOD "The cap is max_detections." SIZE_METHOD,
        .protocol = POSE_AR_PROTOCOL(OKS_GRID, "9216 and more"),
        .example = {example, EXAMPLE_CONFIG, 0.15,
                    "The large helmet is found at 3 thresholds of 10, and the vest at none."},
    },
};

static const struct metric rates[] = {
#include "core/metrics/object_detection/families/rate_metrics.def"
};

const struct metric_set keypoint_coco_metrics = {&family, "coco_keypoints", coco, COUNT_OF(coco),
                                                 METRIC_RANKING};
const struct metric_set keypoint_rate_metrics = {&family, "keypoint_rates", rates, COUNT_OF(rates),
                                                 METRIC_POINTWISE};
