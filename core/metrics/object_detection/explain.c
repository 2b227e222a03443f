/* Ranks images by what the detector got wrong in them. */
#include "core/metrics/object_detection/counts.h"

static bool image_counts_for(const struct scope *scope, const struct config *config,
                             struct operating_point *point,
                             const struct image_counts **image_counts, struct error *error)
{
    return detection_operating_point(scope, config, point, error) &&
           image_counts_of(scope, *point, image_counts, error);
}

/* A loss is the sum of an image's counts, each times its entry in `costs`. */
static bool weigh_counts(struct detection_counts costs, const struct scope *scope,
                         const struct config *config, double *losses, struct error *error)
{
    struct operating_point point;
    const struct image_counts *image_counts;
    if (!image_counts_for(scope, config, &point, &image_counts, error)) {
        return false;
    }
    for (size_t image = 0; image < boxes_of(scope)->image_count; image++) {
        struct detection_counts counts = image_counts->images[image];
        losses[image] =
            fmax(0, costs.objects * counts.objects + costs.hits * counts.hits +
                        costs.false_alarms * counts.false_alarms + costs.iou_sum * counts.iou_sum);
    }
    return true;
}

static bool count_misses(const struct scope *scope, const struct config *config, double *losses,
                         struct error *error)
{
    return weigh_counts((struct detection_counts){.objects = 1, .hits = -1}, scope, config, losses,
                        error);
}

static bool count_false_alarms(const struct scope *scope, const struct config *config,
                               double *losses, struct error *error)
{
    return weigh_counts((struct detection_counts){.false_alarms = 1}, scope, config, losses, error);
}

static bool count_mistakes(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    return weigh_counts((struct detection_counts){.objects = 1, .hits = -1, .false_alarms = 1},
                        scope, config, losses, error);
}

static bool sum_iou_loss(const struct scope *scope, const struct config *config, double *losses,
                         struct error *error)
{
    return weigh_counts((struct detection_counts){.hits = 1, .iou_sum = -1}, scope, config, losses,
                        error);
}

/* Such as "2 helmet, 1 vest". */
static json_t *list_classes(struct arena *arena, const struct class_map *map,
                            const struct image_counts *image_counts, size_t image, bool missed)
{
    enum {
        LIST_BYTES = 200
    };
    struct buffer list = {.arena = arena};
    for (size_t at = 0; at < image_counts->by_class[image].count; at++) {
        const struct class_detection_counts *cell = &image_counts->by_class[image].cells[at];
        double count =
            missed ? cell->counts.objects - cell->counts.hits : cell->counts.false_alarms;
        if (count > 0 && list.size > LIST_BYTES) {
            buffer_puts(&list, " and more");
            break;
        }
        if (count > 0) {
            buffer_printf(&list, "%s%.0f %.*s", list.size ? ", " : "", count,
                          TEXT_ARGS(map->names[cell->class_index]));
        }
    }
    return list.failed ? NULL : json_of_text(buffer_text(&list));
}

static bool describe(const struct scope *scope, const struct config *config, size_t image,
                     json_t **facts, struct error *error)
{
    struct operating_point point;
    const struct image_counts *image_counts;
    if (!image_counts_for(scope, config, &point, &image_counts, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    struct detection_counts counts = image_counts->images[image];
    *facts = json_object();
    const struct text *file_names = scope->dataset->file_names;
    if (file_names && !text_equal(text_file_stem(file_names[image]), scope->dataset->ids[image])) {
        json_put(facts, "file_name", json_of_text(file_names[image]));
    }
    json_put(facts, "objects", json_of_count(counts.objects));
    json_put(facts, "missed", json_of_count(counts.objects - counts.hits));
    json_put(facts, "false_alarms", json_of_count(counts.false_alarms));
    json_put(facts, "missed_classes", list_classes(arena, point.map, image_counts, image, true));
    json_put(facts, "false_alarm_classes",
             list_classes(arena, point.map, image_counts, image, false));
    json_put(facts, "score_threshold", json_of_number(point.score_threshold));
    return *facts || FAIL_MEMORY(error);
}

const struct explainer detection_misses_explainer = {"missed objects", count_misses, describe};
const struct explainer detection_false_alarms_explainer = {"false alarms", count_false_alarms,
                                                           describe};
const struct explainer detection_mistakes_explainer = {"missed objects plus false alarms",
                                                       count_mistakes, describe};
const struct explainer detection_iou_explainer = {"the sum of 1 - IoU over the hits", sum_iou_loss,
                                                  describe};
