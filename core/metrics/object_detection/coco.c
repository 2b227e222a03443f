/* COCO's twelve statistics (cocodataset.org/#detection-eval), and AP at any one IoU threshold. */
#include "core/metrics/object_detection/curves.h"

static const struct option max_detections_option = {
    .name = "max_detections",
    .type = OPTION_INTEGER,
    .help = "How many detections are kept for each image and class, by falling score.",
    .fallback = "100",
    .min = 1,
    .max = BOX_COUNT_LIMIT,
};

static const struct option class_option = {
    .name = "class",
    .type = OPTION_LABEL,
    .help = "The class, by name or id. Without it, the value is the mean over classes.",
};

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
    AR_SMALL,
    AR_MEDIUM,
    AR_LARGE,
    AP
};

static const struct {
    struct curve_statistic summary;
    enum box_size size;
    uint32_t cap; /* if max_detections is higher */
} statistics[] = {
    [MAP] = {{MEASURE_PRECISION, 0, THRESHOLD_COUNT}, SIZE_ALL, NO_CAP},
    [MAP_50] = {{MEASURE_PRECISION, THRESHOLD_OF_50, 1}, SIZE_ALL, NO_CAP},
    [MAP_75] = {{MEASURE_PRECISION, THRESHOLD_OF_75, 1}, SIZE_ALL, NO_CAP},
    [MAP_SMALL] = {{MEASURE_PRECISION, 0, THRESHOLD_COUNT}, SIZE_SMALL, NO_CAP},
    [MAP_MEDIUM] = {{MEASURE_PRECISION, 0, THRESHOLD_COUNT}, SIZE_MEDIUM, NO_CAP},
    [MAP_LARGE] = {{MEASURE_PRECISION, 0, THRESHOLD_COUNT}, SIZE_LARGE, NO_CAP},
    [AR_1] = {{MEASURE_RECALL, 0, THRESHOLD_COUNT}, SIZE_ALL, 1},
    [AR_10] = {{MEASURE_RECALL, 0, THRESHOLD_COUNT}, SIZE_ALL, 10},
    [AR_100] = {{MEASURE_RECALL, 0, THRESHOLD_COUNT}, SIZE_ALL, NO_CAP},
    [AR_SMALL] = {{MEASURE_RECALL, 0, THRESHOLD_COUNT}, SIZE_SMALL, NO_CAP},
    [AR_MEDIUM] = {{MEASURE_RECALL, 0, THRESHOLD_COUNT}, SIZE_MEDIUM, NO_CAP},
    [AR_LARGE] = {{MEASURE_RECALL, 0, THRESHOLD_COUNT}, SIZE_LARGE, NO_CAP},
    [AP] = {{MEASURE_PRECISION, 0, 1}, SIZE_ALL, NO_CAP},
};

static const char *const no_objects[SIZE_COUNT] = {
    [SIZE_ALL] = "the truth has no objects to find",
    [SIZE_SMALL] = "the truth has no small objects (up to 32 x 32 pixels)",
    [SIZE_MEDIUM] = "the truth has no medium objects (32 x 32 to 96 x 96 pixels)",
    [SIZE_LARGE] = "the truth has no large objects (from 96 x 96 pixels)",
};

static bool report_class(const struct scope *scope, const struct class_curves *curves,
                         const char *name, struct metric_output *output, struct error *error)
{
    const struct box_classes *classes = boxes_of(scope)->classes;
    uint32_t wanted = intern_find(&classes->names, text_of(name));
    wanted = wanted != INTERN_NONE ? wanted : intern_find(&classes->ids, text_of(name));
    for (size_t i = 0; i < curves->count; i++) {
        const struct class_curve *curve = &curves->classes[i];
        if (curve->class_index == wanted) {
            output->score = score_of(curve_value(curve, statistics[AP].summary), curve->objects);
            return true;
        }
    }
    const char *reason = arena_printf(scope->context->arena, "the truth has no %s \"%.160s\"",
                                      wanted == INTERN_NONE ? "class" : "objects of class", name);
    output->score = score_undefined(reason, 0);
    return reason || FAIL_MEMORY(error);
}

static bool any_capped(const struct class_curves *curves)
{
    bool capped = false;
    for (size_t i = 0; i < curves->count; i++) {
        capped |= curves->classes[i].capped;
    }
    return capped;
}

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    struct curve_rule rule = {.cap = (uint32_t)config_number(config, &max_detections_option),
                              .size = statistics[metric->which].size};
    if (rule.size != SIZE_ALL && !boxes_of(scope)->in_pixels) {
        output->score = score_undefined("sizes in pixels are unknown: give image_size", 0);
        return true;
    }
    bool has_own_cap = statistics[metric->which].cap <= rule.cap;
    rule.cap = has_own_cap ? statistics[metric->which].cap : rule.cap;
    struct operating_point point;
    const struct class_curves *curves;
    if (!detection_operating_point(scope, config, &point, error) ||
        !matching_of(scope, point.map, CONVENTION_COCO, point.iou_threshold, &rule.matching,
                     error) ||
        !curves_of(scope, rule, AT_101_POINTS, &curves, error) ||
        !curves_report(scope, curves, statistics[metric->which].summary, no_objects[rule.size],
                       output, error)) {
        return false;
    }
    if (!has_own_cap && !scope->selection.units && any_capped(curves)) {
        context_warn(
            scope->context, WARNING_DETECTIONS_CAPPED,
            "some detections were cut off by max_detections (%u for each image and class), "
            "which holds down AP and AR; raise it if images have that many objects",
            rule.cap);
    }
    const char *name = config_get(config, &class_option)->text;
    return !name || report_class(scope, curves, name, output, error);
}

#define MATCHING_METHOD                                                                            \
    "In each image and class, detections are taken by falling score, up to the cap. Each takes "   \
    "the free object that it overlaps most, if their IoU is at least the threshold. Crowds are "   \
    "never missed, and detections inside them are left out. "
#define PRECISION_METHOD                                                                           \
    MATCHING_METHOD "A class's precision is made non-increasing and read at 101 recalls from 0 "   \
                    "to 1; its AP is their mean. Classes without objects are left out. "
#define RECALL_METHOD                                                                              \
    MATCHING_METHOD "The share of each class's objects that are found is averaged over the IoU "   \
                    "thresholds 0.50, 0.55 ... 0.95 and over the classes that have objects. "
#define ALL_THRESHOLDS                                                                             \
    "AP is averaged over the IoU thresholds 0.50, 0.55 ... 0.95 and over classes."
#define SIZE_METHOD                                                                                \
    " Objects of other sizes, detections that take them and unmatched detections of other sizes "  \
    "are left out. An object is sized by its `area`, else by width times height."

#define PROTOCOL(settings) "{\"convention\": \"COCO\", " settings "}"
#define IOU_GRID "\"iou\": \"0.50:0.05:0.95\", "
#define AP_PROTOCOL(iou, area) PROTOCOL(iou "\"area\": \"" area "\", \"recall_points\": 101")
#define AR_PROTOCOL(area) PROTOCOL(IOU_GRID "\"area\": \"" area "\"")

#define STATISTIC_WITH(statistic, ...)                                                             \
    .which = (statistic), .options = OPTIONS(__VA_ARGS__, &label_map_option), .max = 1,            \
    .has_classes = true, .compute = compute, .details = detection_details,                         \
    .explainer = (statistic) >= AR_1 && (statistic) <= AR_LARGE ? &detection_misses_explainer      \
                                                                : &detection_mistakes_explainer
#define STATISTIC(statistic) STATISTIC_WITH(statistic, &max_detections_option)

static const struct metric metrics[] = {
    {
        STATISTIC(MAP),
        .name = "map",
        .display_name = "mAP 50-95",
        .description = "COCO's mean average precision: the main score of a detector.",
        .methodology = PRECISION_METHOD ALL_THRESHOLDS,
        .protocol = AP_PROTOCOL(IOU_GRID, "all"),
        .example =
            {detection_example, NULL, (3 * 84.25 + 4 * 56 + 3 * 34) / 101 / 10 / 2,
             "Helmets have an AP of 84.25/101 at the 3 thresholds up to 0.6, 56/101 at the 4 "
             "up to 0.8 and 34/101 at the last 3. The missed vest has 0."},
    },
    {
        STATISTIC(MAP_50),
        .name = "map_50",
        .display_name = "mAP 50",
        .description = "Mean average precision where a rough overlap, an IoU of 0.5, is enough.",
        .methodology = PRECISION_METHOD "The IoU threshold is 0.5.",
        .protocol = AP_PROTOCOL("\"iou\": \"0.50\", ", "all"),
        .example = {detection_example, NULL, (34 + 67 * 0.75) / 101 / 2,
                    "Helmets rank hit, false alarm, hit, hit: precision is 1 at 34 recalls and 3/4 "
                    "at the other 67. The missed vest has an AP of 0."},
    },
    {
        STATISTIC(MAP_75),
        .name = "map_75",
        .display_name = "mAP 75",
        .description = "Mean average precision where boxes must fit well, at an IoU of 0.75.",
        .methodology = PRECISION_METHOD "The IoU threshold is 0.75.",
        .protocol = AP_PROTOCOL("\"iou\": \"0.75\", ", "all"),
        .example = {detection_example, NULL, (34 + 33 * 2 / 3.0) / 101 / 2,
                    "Two helmets of three fit well enough: precision is 1 at 34 recalls, 2/3 at 33 "
                    "and 0 at the rest. The missed vest has an AP of 0."},
    },
    {
        STATISTIC(MAP_SMALL),
        .name = "map_small",
        .display_name = "mAP, small objects",
        .description = "mAP 50-95 for objects of up to 32 x 32 pixels.",
        .methodology = PRECISION_METHOD ALL_THRESHOLDS SIZE_METHOD,
        .protocol = AP_PROTOCOL(IOU_GRID, "0 to 1024"),
        .example = {detection_example, NULL, 1,
                    "The one small object is found exactly, and the false alarm is not small."},
    },
    {
        STATISTIC(MAP_MEDIUM),
        .name = "map_medium",
        .display_name = "mAP, medium objects",
        .description = "mAP 50-95 for objects from 32 x 32 to 96 x 96 pixels.",
        .methodology = PRECISION_METHOD ALL_THRESHOLDS SIZE_METHOD,
        .protocol = AP_PROTOCOL(IOU_GRID, "1024 to 9216"),
        .example = {detection_example, NULL, 0.35,
                    "The medium helmet is found at 7 thresholds of 10, after a medium false alarm, "
                    "so with a precision of 1/2."},
    },
    {
        STATISTIC(MAP_LARGE),
        .name = "map_large",
        .display_name = "mAP, large objects",
        .description = "mAP 50-95 for objects of 96 x 96 pixels and more.",
        .methodology = PRECISION_METHOD ALL_THRESHOLDS SIZE_METHOD,
        .protocol = AP_PROTOCOL(IOU_GRID, "9216 and more"),
        .example = {detection_example, NULL, 0.15,
                    "The large helmet is found at 3 thresholds of 10, and the vest at none."},
    },
    {
        STATISTIC(AR_1),
        .name = "ar_1",
        .display_name = "AR at 1 detection",
        .description = "Average recall with the best detection of each image and class.",
        .methodology = RECALL_METHOD "The cap is 1.",
        .protocol = PROTOCOL(IOU_GRID "\"area\": \"all\", \"cap\": 1"),
        .example = {detection_example, NULL, (10 + 3) / 30.0 / 2,
                    "Each image's best detection finds a helmet, at 10 and at 3 thresholds, out of "
                    "3 helmets at 10 thresholds. The vest is missed."},
    },
    {
        STATISTIC(AR_10),
        .name = "ar_10",
        .display_name = "AR at 10 detections",
        .description = "Average recall with the 10 best detections of each image and class.",
        .methodology = RECALL_METHOD "The cap is 10.",
        .protocol = PROTOCOL(IOU_GRID "\"area\": \"all\", \"cap\": 10"),
        .example = {detection_example, NULL, (10 + 7 + 3) / 30.0 / 2,
                    "The helmets are found at 10, 7 and 3 thresholds of 10. The vest is missed."},
    },
    {
        STATISTIC(AR_100),
        .name = "ar_100",
        .display_name = "AR at 100 detections",
        .description = "Average recall with all detections, up to max_detections.",
        .methodology = RECALL_METHOD "The cap is max_detections.",
        .protocol = AR_PROTOCOL("all"),
        .example = {detection_example, NULL, (10 + 7 + 3) / 30.0 / 2,
                    "The helmets are found at 10, 7 and 3 thresholds of 10. The vest is missed."},
    },
    {
        STATISTIC(AR_SMALL),
        .name = "ar_small",
        .display_name = "AR, small objects",
        .description = "Average recall for objects of up to 32 x 32 pixels.",
        .methodology = RECALL_METHOD "The cap is max_detections." SIZE_METHOD,
        .protocol = AR_PROTOCOL("0 to 1024"),
        .example = {detection_example, NULL, 1,
                    "The one small object is found at every threshold."},
    },
    {
        STATISTIC(AR_MEDIUM),
        .name = "ar_medium",
        .display_name = "AR, medium objects",
        .description = "Average recall for objects from 32 x 32 to 96 x 96 pixels.",
        .methodology = RECALL_METHOD "The cap is max_detections." SIZE_METHOD,
        .protocol = AR_PROTOCOL("1024 to 9216"),
        .example = {detection_example, NULL, 0.7,
                    "The one medium object has an IoU of 0.8, which meets 7 thresholds of 10."},
    },
    {
        STATISTIC(AR_LARGE),
        .name = "ar_large",
        .display_name = "AR, large objects",
        .description = "Average recall for objects of 96 x 96 pixels and more.",
        .methodology = RECALL_METHOD "The cap is max_detections." SIZE_METHOD,
        .protocol = AR_PROTOCOL("9216 and more"),
        .example = {detection_example, NULL, 0.15,
                    "The large helmet is found at 3 thresholds of 10, and the vest at none."},
    },
    {
        STATISTIC_WITH(AP, &class_option, &detection_iou_option, &max_detections_option),
        .name = "ap",
        .display_name = "Average precision",
        .description = "COCO's average precision for one class at one IoU threshold.",
        .methodology = PRECISION_METHOD "The IoU threshold is iou_threshold.",
        .protocol = AP_PROTOCOL("", "all"),
        .example = {detection_example, "{\"class\": \"helmet\", \"iou_threshold\": 0.9}",
                    34 / 101.0,
                    "Only the first of three helmets fits that well: precision is 1 at the 34 "
                    "recalls up to 1/3, and 0 at the rest."},
    },
};

const struct metric_set coco_metrics = {&detection_family, "coco_detection", metrics,
                                        COUNT_OF(metrics), METRIC_RANKING};
