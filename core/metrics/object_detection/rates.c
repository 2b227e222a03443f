/* Rates at one operating point, pooled over all images and classes. */
#include "core/metrics/object_detection/counts.h"
#include "core/metrics/object_detection/descriptors.h"

static struct score rate_of(enum detection_rate rate, struct detection_counts counts)
{
    static const char no_objects[] = "the truth has no objects to find";
    double detections = counts.hits + counts.false_alarms;
    switch (rate) {
    case PRECISION:
        return score_ratio(counts.hits, detections, "no detection reaches the score threshold");
    case RECALL:
        return score_ratio(counts.hits, counts.objects, no_objects);
    case F1:
        if (counts.objects + detections == 0) {
            return score_undefined("there are neither objects nor detections", 0);
        }
        return score_of(2 * counts.hits / (counts.objects + detections),
                        counts.objects + counts.false_alarms);
    case MISSED_DETECTION_RATE:
        return score_ratio(counts.objects - counts.hits, counts.objects, no_objects);
    default:
        return score_ratio(counts.iou_sum, counts.hits, "no detection matches an object");
    }
}

static bool report_classes(enum detection_rate rate, const struct scope *scope,
                           const struct class_map *map, const struct image_counts *image_counts,
                           struct metric_output *output, struct error *error)
{
    const struct detection_counts *totals = counts_by_class(scope, map, image_counts);
    struct class_score *classes = ARENA_NEW(scope->context->arena, struct class_score, map->count);
    if (!totals || !classes) {
        return FAIL_MEMORY(error);
    }
    /* Only false alarms can be of a class that the truth does not list. */
    output->class_count = rate == PRECISION || rate == F1 ? map->count : map->truth_count;
    for (size_t i = 0; i < output->class_count; i++) {
        classes[i] = (struct class_score){map->names[i], rate_of(rate, totals[i])};
    }
    detection_drop_parents(scope, classes, output);
    return true;
}

bool detection_rate_compute(const struct metric *metric, const struct scope *scope,
                            const struct config *config, struct metric_output *output,
                            struct error *error)
{
    enum detection_rate rate = (enum detection_rate)metric->which;
    struct operating_point point;
    const struct image_counts *image_counts;
    if (!detection_operating_point(scope, config, &point, error) ||
        !image_counts_of(scope, point, &image_counts, error)) {
        return false;
    }
    if (image_counts->negative_scores > 0 && !config_get(config, &detection_score_option)->given) {
        context_warn(scope->context, WARNING_NEGATIVE_SCORES,
                     "%zu detections have a negative score, so the default score_threshold of 0 "
                     "leaves them out; state score_threshold",
                     image_counts->negative_scores);
    }
    double least = config_number(config, &detection_score_option);
    if (least > 0 && least < 1 && image_counts->negative_scores == 0 &&
        image_counts->scores_above_one > image_counts->score_count / 2) {
        context_warn(scope->context, WARNING_SCORES_IN_PERCENT,
                     "%zu of %zu scores are above 1, so they may be percentages, but "
                     "score_threshold is %g; give it on the scale of the scores",
                     image_counts->scores_above_one, image_counts->score_count, least);
    }
    struct detection_counts total = {0};
    for (size_t i = 0; i < scope->selection.count; i++) {
        size_t image = selection_unit(scope->selection, i);
        counts_add(&total, image_counts->images[image], image_weight(scope, image));
    }
    output->score = rate_of(rate, total);
    return !scope->wants_classes ||
           report_classes(rate, scope, point.map, image_counts, output, error);
}
