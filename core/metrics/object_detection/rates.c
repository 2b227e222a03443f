/* Rates at one operating point, pooled over all images and classes. */
#include "core/metrics/object_detection/counts.h"

enum detection_rate {
    PRECISION,
    RECALL,
    F1,
    MISSED_DETECTION_RATE,
    MEAN_IOU
};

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

static bool compute(const struct metric *metric, const struct scope *scope,
                    const struct config *config, struct metric_output *output, struct error *error)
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
    struct detection_counts total = {0};
    for (size_t i = 0; i < scope->selection.count; i++) {
        size_t image = selection_unit(scope->selection, i);
        counts_add(&total, image_counts->images[image], image_weight(scope, image));
    }
    output->score = rate_of(rate, total);
    return !scope->wants_classes ||
           report_classes(rate, scope, point.map, image_counts, output, error);
}

#define MATCHING_METHOD                                                                            \
    "Detections that reach score_threshold are taken by falling score. Each takes the free "       \
    "object of its class that it overlaps most, if their IoU is at least iou_threshold; "          \
    "otherwise it is a false alarm. Crowds are never missed, and detections inside them are "      \
    "neither right nor wrong. The counts are pooled over all images and classes. "

static const struct option *const options[] = {&detection_iou_option, &detection_score_option,
                                               &label_map_option, NULL};

#define RATE(rate)                                                                                 \
    .which = (rate), .options = options, .max = 1, .has_classes = true, .compute = compute,        \
    .details = detection_details,                                                                  \
    .protocol = "{\"matching\": \"COCO, without a cap or size ranges\", \"average\": \"pooled\"}"

static const struct metric metrics[] = {
    {
        RATE(PRECISION),
        .name = "precision",
        .display_name = "Detection precision",
        .description = "The share of detections that are right.",
        .methodology = MATCHING_METHOD "Precision is hits / (hits + false alarms).",
        .example = {detection_example, NULL, 0.75, "Three of the four detections match a helmet."},
        .explainer = &detection_false_alarms_explainer,
    },
    {
        RATE(RECALL),
        .name = "recall",
        .display_name = "Detection recall",
        .description = "The share of objects that are found.",
        .methodology = MATCHING_METHOD "Recall is hits / objects.",
        .example = {detection_example, "{\"score_threshold\": 0.7}", 0.5,
                    "Two of the four objects are found with a score of at least 0.7."},
        .explainer = &detection_misses_explainer,
    },
    {
        RATE(F1),
        .name = "f1",
        .display_name = "Detection F1",
        .description = "The harmonic mean of detection precision and recall.",
        .methodology = MATCHING_METHOD "F1 is 2 hits / (2 hits + false alarms + misses).",
        .example = {detection_example, NULL, 0.75,
                    "Three hits, one false alarm and one miss give 6 / (6 + 1 + 1)."},
        .explainer = &detection_mistakes_explainer,
    },
    {
        RATE(MISSED_DETECTION_RATE),
        .name = "missed_detection_rate",
        .display_name = "Missed detection rate",
        .description = "The share of objects that no detection finds.",
        .methodology = MATCHING_METHOD "The rate is misses / objects, which is 1 - recall.",
        .version = "2.0.0",
        .direction = LOWER_IS_BETTER,
        .example = {detection_example, NULL, 0.25, "One of the four objects, the vest, is missed."},
        .explainer = &detection_misses_explainer,
    },
    {
        RATE(MEAN_IOU),
        .name = "mean_iou",
        .display_name = "Mean IoU",
        .description = "How well the boxes fit the objects that they find.",
        .methodology = MATCHING_METHOD "The value is the mean IoU of the hits.",
        .example = {detection_example, NULL, 0.8, "The three hits have IoUs of 1, 0.8 and 0.6."},
        .explainer = &detection_iou_explainer,
    },
};

const struct metric_set detection_rate_metrics = {&detection_family, "detection_rates", metrics,
                                                  COUNT_OF(metrics), METRIC_POINTWISE};
