/* Pascal VOC's mean average precision (Everingham et al., IJCV 2010, section 4.2). */
#include "core/metrics/object_detection/curves.h"

static const struct option interpolation_option = {
    .name = "interpolation",
    .type = OPTION_CHOICE,
    .help = "all_points is the area under the curve (VOC 2010 on); 11_point is VOC 2007's.",
    .fallback = "\"all_points\"",
    .choices = STRINGS([AT_ALL_POINTS] = "all_points", [AT_11_POINTS] = "11_point"),
};

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
{
    (void)metric;
    if (!boxes_of(scope)->in_pixels) {
        output->score = score_undefined("VOC counts whole pixels: give image_size", 0);
        return true;
    }
    enum curve_interpolation interpolation =
        (enum curve_interpolation)config_choice(config, &interpolation_option);
    struct curve_rule rule = {.cap = NO_CAP, .size = SIZE_ALL};
    struct operating_point point;
    const struct class_curves *curves;
    return detection_operating_point(scope, config, &point, error) &&
           matching_of(scope, point.map, CONVENTION_VOC, point.iou_threshold, &rule.matching,
                       error) &&
           curves_of(scope, rule, interpolation, &curves, error) &&
           curves_report(scope, curves, (struct curve_statistic){MEASURE_PRECISION, 0, 1},
                         "the truth has no objects to find that are not difficult", output, error);
}

static const struct metric metrics[] = {{
    .name = "voc_map",
    .display_name = "VOC mAP",
    .description = "Pascal VOC's mean average precision.",
    .methodology =
        "Corners are inclusive, so every width and height gains one pixel. Detections are taken by "
        "falling score, with no cap, and each looks only at the object of its class that it "
        "overlaps "
        "most. If their IoU is at least the threshold, the detection is a hit when that object is "
        "free, a false alarm when it is taken, and left out when it is difficult or a crowd. A "
        "class's AP is the area under its non-increasing precision curve, or that curve's mean at "
        "11 recalls. Classes without objects are left out of the mean.",
    .max = 1,
    .options = OPTIONS(&interpolation_option, &detection_iou_option, &label_map_option),
    .protocol = "{\"convention\": \"Pascal VOC\", \"corners\": \"inclusive\"}",
    .has_classes = true,
    .example =
        {detection_example, NULL, (1 + 0.75 + 0.75) / 3 / 2,
         "Helmets rank hit, false alarm, hit, hit: the best precision from each hit on is 1, "
         "3/4 and 3/4. The missed vest has an AP of 0."},
    .compute = compute,
    .details = detection_details,
    .explainer = &detection_mistakes_explainer,
}};

const struct metric_set voc_metrics = {&detection_family, "voc_detection", metrics,
                                       COUNT_OF(metrics), METRIC_RANKING};
