/* Ranks images by what the detector got wrong in them. */
#include "core/metrics/object_detection/counts.h"
#include "core/metrics/object_detection/descriptors.h"
#include "core/metrics/object_detection/drawing.h"

struct explained_counts {
    struct operating_point point;
    const struct image_counts *image_counts;
    bool is_for_class;
    uint32_t class_index; /* INTERN_NONE for all classes, and for a name that is no class */
};

/* The class is the one that a check is about, or else the one in the metric's config. */
static bool explained_counts_of(const struct scope *scope, const struct config *config,
                                struct explained_counts *explained, struct error *error)
{
    if (!detection_operating_point(scope, config, &explained->point, error)) {
        return false;
    }
    explained->point.adapts_to_images = detection_ranks_all_scores(config);
    if (!image_counts_of(scope, explained->point, &explained->image_counts, error)) {
        return false;
    }
    const char *own = config_get(config, &detection_class_option)->text;
    struct text name = scope->explained_class.data || !own ? scope->explained_class : text_of(own);
    explained->is_for_class = name.data;
    explained->class_index =
        name.data ? detection_find_class(scope, explained->point.map, name) : INTERN_NONE;
    return true;
}

static struct detection_counts counts_of_image(const struct explained_counts *explained,
                                               size_t image)
{
    if (!explained->is_for_class) {
        return explained->image_counts->images[image];
    }
    struct image_class_counts by_class = explained->image_counts->by_class[image];
    for (size_t i = 0; i < by_class.count; i++) {
        if (by_class.cells[i].class_index == explained->class_index) {
            return by_class.cells[i].counts;
        }
    }
    return (struct detection_counts){0};
}

/* A loss is the sum of an image's counts, each times its entry in `costs`. */
static bool weigh_counts(struct detection_counts costs, const struct scope *scope,
                         const struct config *config, double *losses, struct error *error)
{
    struct explained_counts explained;
    if (!explained_counts_of(scope, config, &explained, error)) {
        return false;
    }
    for (size_t image = 0; image < boxes_of(scope)->image_count; image++) {
        struct detection_counts counts = counts_of_image(&explained, image);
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
static json_t *list_classes(struct arena *arena, const struct explained_counts *explained,
                            size_t image, bool missed)
{
    const struct image_counts *image_counts = explained->image_counts;
    enum {
        LIST_BYTES = 200
    };
    struct buffer list = {.arena = arena};
    for (size_t at = 0; at < image_counts->by_class[image].count; at++) {
        const struct class_detection_counts *cell = &image_counts->by_class[image].cells[at];
        if (explained->is_for_class && cell->class_index != explained->class_index) {
            continue;
        }
        double count =
            missed ? cell->counts.objects - cell->counts.hits : cell->counts.false_alarms;
        if (count > 0 && list.size > LIST_BYTES) {
            buffer_puts(&list, " and more");
            break;
        }
        if (count > 0) {
            buffer_printf(&list, "%s%.0f %.*s", list.size ? ", " : "", count,
                          TEXT_ARGS(explained->point.map->names[cell->class_index]));
        }
    }
    return list.failed ? NULL : json_of_text(buffer_text(&list));
}

static bool describe(const struct scope *scope, const struct config *config, size_t image,
                     json_t **facts, struct error *error)
{
    struct explained_counts explained;
    const struct detection_matches *matching;
    if (!explained_counts_of(scope, config, &explained, error) ||
        !matching_of(scope, explained.point, CONVENTION_COCO, &matching, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    struct detection_counts counts = counts_of_image(&explained, image);
    explained.point.score_threshold = explained.image_counts->score_thresholds[image];
    *facts = json_object();
    const struct text *file_names = scope->dataset->file_names;
    if (file_names && !text_equal(text_file_stem(file_names[image]), scope->dataset->ids[image])) {
        json_put(facts, "file_name", json_of_text(file_names[image]));
    }
    json_put(facts, "objects", json_of_count(counts.objects));
    json_put(facts, "missed", json_of_count(counts.objects - counts.hits));
    json_put(facts, "false_alarms", json_of_count(counts.false_alarms));
    json_put(facts, "missed_classes", list_classes(arena, &explained, image, true));
    json_put(facts, "false_alarm_classes", list_classes(arena, &explained, image, false));
    json_put(facts, "score_threshold", json_of_number(explained.point.score_threshold));
    if (!scope->omits_drawing) {
        drawing_add(scope, explained.point, matching, image, explained.class_index, facts);
    }
    return *facts || FAIL_MEMORY(error);
}

const struct explainer detection_misses_explainer = {"missed objects", count_misses, describe};
const struct explainer detection_false_alarms_explainer = {"false alarms", count_false_alarms,
                                                           describe};
const struct explainer detection_mistakes_explainer = {"missed objects plus false alarms",
                                                       count_mistakes, describe};
const struct explainer detection_iou_explainer = {"the sum of 1 - IoU over the hits", sum_iou_loss,
                                                  describe};
