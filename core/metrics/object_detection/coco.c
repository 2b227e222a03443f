/* COCO's twelve statistics (cocodataset.org/#detection-eval), and AP at any one IoU threshold. */
#include "core/metrics/object_detection/descriptors.h"

#define MAX_DETECTIONS(count)                                                                      \
    {                                                                                              \
        .name = "max_detections", .type = OPTION_INTEGER,                                          \
        .help = "How many detections are kept for each image and class, by falling score.",        \
        .fallback = #count, .min = 1, .max = BOX_COUNT_LIMIT                                       \
    }

const struct option max_detections_option = MAX_DETECTIONS(100);
const struct option max_poses_option = MAX_DETECTIONS(20);

const struct option detection_class_option = {
    .name = "class",
    .type = OPTION_LABEL,
    .help = "The class, by name or id. Without it, the value is the mean over classes.",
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
    [AR_50] = {{MEASURE_RECALL, THRESHOLD_OF_50, 1}, SIZE_ALL, NO_CAP},
    [AR_75] = {{MEASURE_RECALL, THRESHOLD_OF_75, 1}, SIZE_ALL, NO_CAP},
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
    uint32_t wanted = detection_find_class(scope, curves->map, text_of(name));
    for (size_t i = 0; i < curves->count; i++) {
        const struct class_curve *curve = &curves->classes[i];
        if (curve->class_index == wanted) {
            output->score = score_of(curve_value(curve, statistics[AP].summary), curve->objects);
            return true;
        }
    }
    const char *reason =
        arena_printf(scope->context->arena, "the truth has no %s \"%.160s\"",
                     wanted >= curves->map->truth_count ? "class" : "objects of class", name);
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

bool coco_statistic_compute(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error)
{
    const struct option *cap =
        boxes_of(scope)->kind == &keypoints_kind ? &max_poses_option : &max_detections_option;
    struct curve_rule rule = {.cap = (uint32_t)config_number(config, cap),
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
        !matching_of(scope, point, CONVENTION_COCO, &rule.matching, error) ||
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
    const char *name = config_get(config, &detection_class_option)->text;
    if (!name) {
        scope_warn_of_removed_classes(scope);
    }
    return !name || report_class(scope, curves, name, output, error);
}
