/* Pascal VOC's mean average precision (Everingham et al., IJCV 2010, section 4.2). */
#include "core/metrics/object_detection/descriptors.h"

const struct option voc_interpolation_option = {
    .name = "interpolation",
    .type = OPTION_CHOICE,
    .help = "all_points is the area under the curve (VOC 2010 on); 11_point is VOC 2007's.",
    .fallback = "\"all_points\"",
    .choices = STRINGS([AT_ALL_POINTS] = "all_points", [AT_11_POINTS] = "11_point"),
};

bool voc_map_compute(const struct metric *metric, const struct scope *scope,
                     const struct config *config, struct metric_output *output, struct error *error)
{
    scope_warn_of_removed_classes(scope);
    (void)metric;
    if (!boxes_of(scope)->in_pixels && !boxes_of(scope)->kind) {
        output->score = score_undefined("VOC counts whole pixels: give image_size", 0);
        return true;
    }
    enum curve_interpolation interpolation =
        (enum curve_interpolation)config_choice(config, &voc_interpolation_option);
    struct curve_rule rule = {.cap = NO_CAP, .size = SIZE_ALL};
    struct operating_point point;
    const struct class_curves *curves;
    return detection_operating_point(scope, config, &point, error) &&
           matching_of(scope, point, CONVENTION_VOC, &rule.matching, error) &&
           curves_of(scope, rule, interpolation, &curves, error) &&
           curves_report(scope, curves, (struct curve_statistic){MEASURE_PRECISION, 0, 1},
                         "the truth has no objects to find that are not difficult", output, error);
}
