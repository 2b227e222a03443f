/* Ranks images by what the detector got wrong in them. */
#include "core/metrics/object_detection/tally.h"

static bool tallies_for(const struct scope *scope, const struct config *config,
                        struct operating_point *point, const struct tallies **tallies,
                        struct error *error)
{
    return detection_operating_point(scope, config, point, error) &&
           tallies_of(scope, *point, tallies, error);
}

/* A loss is the sum of an image's tally, each count times its entry in `costs`. */
static bool weigh(struct tally costs, const struct scope *scope, const struct config *config,
                  double *losses, struct error *error)
{
    struct operating_point point;
    const struct tallies *tallies;
    if (!tallies_for(scope, config, &point, &tallies, error)) {
        return false;
    }
    for (size_t image = 0; image < boxes_of(scope)->image_count; image++) {
        struct tally tally = tallies->images[image];
        losses[image] =
            fmax(0, costs.objects * tally.objects + costs.hits * tally.hits +
                        costs.false_alarms * tally.false_alarms + costs.iou_sum * tally.iou_sum);
    }
    return true;
}

static bool count_misses(const struct scope *scope, const struct config *config, double *losses,
                         struct error *error)
{
    return weigh((struct tally){.objects = 1, .hits = -1}, scope, config, losses, error);
}

static bool count_false_alarms(const struct scope *scope, const struct config *config,
                               double *losses, struct error *error)
{
    return weigh((struct tally){.false_alarms = 1}, scope, config, losses, error);
}

static bool count_mistakes(const struct scope *scope, const struct config *config, double *losses,
                           struct error *error)
{
    return weigh((struct tally){.objects = 1, .hits = -1, .false_alarms = 1}, scope, config, losses,
                 error);
}

static bool sum_misfit(const struct scope *scope, const struct config *config, double *losses,
                       struct error *error)
{
    return weigh((struct tally){.hits = 1, .iou_sum = -1}, scope, config, losses, error);
}

/* Such as "2 helmet, 1 vest". */
static json_t *list_classes(struct arena *arena, const struct class_map *map,
                            const struct tallies *tallies, size_t image, bool missed)
{
    enum {
        LIST_BYTES = 200
    };
    struct buffer list = {.arena = arena};
    for (size_t at = 0; at < tallies->by_class[image].count; at++) {
        const struct class_tally *cell = &tallies->by_class[image].cells[at];
        double count = missed ? cell->tally.objects - cell->tally.hits : cell->tally.false_alarms;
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
    const struct tallies *tallies;
    if (!tallies_for(scope, config, &point, &tallies, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    struct tally tally = tallies->images[image];
    *facts = json_object();
    const struct text *file_names = scope->dataset->file_names;
    if (file_names && !text_equal(text_file_stem(file_names[image]), scope->dataset->ids[image])) {
        json_put(facts, "file_name", json_of_text(file_names[image]));
    }
    json_put(facts, "objects", json_of_count(tally.objects));
    json_put(facts, "missed", json_of_count(tally.objects - tally.hits));
    json_put(facts, "false_alarms", json_of_count(tally.false_alarms));
    json_put(facts, "missed_classes", list_classes(arena, point.map, tallies, image, true));
    json_put(facts, "false_alarm_classes", list_classes(arena, point.map, tallies, image, false));
    json_put(facts, "score_threshold", json_of_number(point.score_threshold));
    return *facts || FAIL_MEMORY(error);
}

const struct explainer detection_misses_explainer = {"missed objects", count_misses, describe};
const struct explainer detection_false_alarms_explainer = {"false alarms", count_false_alarms,
                                                           describe};
const struct explainer detection_mistakes_explainer = {"missed objects plus false alarms",
                                                       count_mistakes, describe};
const struct explainer detection_misfit_explainer = {"the sum of 1 - IoU over the hits", sum_misfit,
                                                     describe};
