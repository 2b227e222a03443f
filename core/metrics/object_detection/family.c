/* What the metrics of boxes, masks, keypoints and oriented boxes share: their options, and the
 * mapping of labels to classes. */
#include "core/metrics/object_detection/family.h"

#include "core/base/name_list.h"
#include "core/metrics/object_detection/class_shift.h"
#include "core/metrics/object_detection/sigmas.h"

const struct option detection_iou_option = {
    .name = "iou_threshold",
    .type = OPTION_NUMBER,
    .help = "The least intersection over union (for keypoints, OKS) at which a detection matches "
            "an object.",
    .fallback = "0.5",
    .min = 0,
    .max = 1,
    .above_min = true,
};

const struct option detection_score_option = {
    .name = "score_threshold",
    .type = OPTION_NUMBER,
    .help = "Detections with a lower score are left out.",
    .fallback = "0",
};

const struct detail *const detection_details[] = {
    &detection_confusion_detail, &detection_curves_detail, &detection_best_f1_detail,
    &detection_tide_detail, NULL};

static void list_names(struct buffer *out, const struct text *names, size_t count)
{
    struct name_list list = {0};
    for (size_t i = 0; i < count; i++) {
        name_list_add(&list, names[i]);
    }
    buffer_puts(out, name_list_finish(&list));
}

static bool warn_of_unlisted(const struct context *context, const struct class_map *map)
{
    if (map->count == map->truth_count) {
        return true;
    }
    struct buffer message = {.arena = context->arena};
    buffer_puts(&message, "the predictions have a category that the truth does not list: ");
    list_names(&message, map->names + map->truth_count, map->count - map->truth_count);
    buffer_puts(&message, ". Such detections are false alarms to precision and unseen by mAP");
    if (map->truth_count > 0) {
        buffer_puts(&message, ". If they stand for the truth's classes (");
        list_names(&message, map->names, map->truth_count);
        buffer_puts(&message, "), give a label_map");
    }
    context_warn(context, WARNING_UNLISTED_CATEGORY, "%s", buffer_text(&message).data);
    return !message.failed;
}

/* The key is the label map as JSON text. */
static bool build_from_text(const struct scope *scope, const void *key, const void **shared,
                            struct error *error)
{
    struct arena *arena = scope->context->arena;
    const json_t *label_map = json_owned_by(arena, json_loads(key, 0, NULL));
    struct class_map *map = ARENA_NEW(arena, struct class_map, 1);
    if (!label_map || !map) {
        return FAIL_MEMORY(error);
    }
    if (!class_map_build(arena, boxes_of(scope), label_map, map, error)) {
        return false;
    }
    *shared = map;
    bool is_mapped = json_object_size(label_map) > 0;
    return ((is_mapped || class_shift_check(scope->context, boxes_of(scope), map)) &&
            warn_of_unlisted(scope->context, map)) ||
           FAIL_MEMORY(error);
}

static bool build_from_address(const struct scope *scope, const void *key, const void **shared,
                               struct error *error)
{
    const json_t *label_map = *(const json_t *const *)key;
    struct buffer text = {.arena = scope->context->arena};
    if (label_map) {
        json_write(&text, label_map, 0);
    } else {
        buffer_puts(&text, "{}");
    }
    return text.failed ? FAIL_MEMORY(error)
                       : scope_cached(scope, CACHE_DATASET, build_from_text, text.data, text.size,
                                      shared, error);
}

/* Under the metric's label_map, else the dataset's. Equal label maps give the same address, so that
 * metrics share their matching. */
static bool detection_class_map(const struct scope *scope, const struct config *config,
                                const struct class_map **map, struct error *error)
{
    const json_t *own = config_get(config, &label_map_option)->json;
    const json_t *label_map = own ? own : boxes_of(scope)->label_map;
    return scope_cached(scope, CACHE_DATASET, build_from_address, &label_map, sizeof label_map,
                        (const void **)map, error);
}

uint32_t detection_find_class(const struct scope *scope, const struct class_map *map,
                              struct text name)
{
    const struct box_classes *classes = boxes_of(scope)->classes;
    uint32_t found = intern_find(&classes->names, name);
    for (size_t i = map->truth_count; found == INTERN_NONE && i < map->count; i++) {
        found = text_equal(map->names[i], name) ? (uint32_t)i : INTERN_NONE;
    }
    return found != INTERN_NONE ? found : box_classes_find(classes, name);
}

void detection_drop_parents(const struct scope *scope, struct class_score *classes,
                            struct metric_output *output)
{
    size_t kept = 0;
    for (size_t i = 0; i < output->class_count; i++) {
        if (box_classes_lists(boxes_of(scope)->classes, i) || !isnan(classes[i].score.value)) {
            classes[kept++] = classes[i];
        }
    }
    output->classes = classes;
    output->class_count = kept;
}

static double number_or(const struct config *config, const struct option *option, double otherwise)
{
    for (size_t i = 0; i < config->count; i++) {
        if (config->options[i] == option) {
            return config->values[i].number;
        }
    }
    return otherwise;
}

bool detection_ranks_all_scores(const struct config *config)
{
    return isnan(number_or(config, &detection_score_option, NAN));
}

bool detection_operating_point(const struct scope *scope, const struct config *config,
                               struct operating_point *point, struct error *error)
{
    point->iou_threshold = number_or(config, &detection_iou_option, 0.5);
    point->score_threshold = number_or(config, &detection_score_option, 0.25);
    point->adapts_to_images = false;
    point->sigmas = NULL;
    return detection_class_map(scope, config, &point->map, error) &&
           (boxes_of(scope)->kind != &keypoints_kind ||
            sigmas_of(scope, config, &point->sigmas, error));
}
