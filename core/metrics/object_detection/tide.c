/* The mAP lost to each kind of error, after Bolya et al., "TIDE" (ECCV 2020). Every false alarm and
 * miss is given one kind. An oracle then mends the errors of one kind at a time, and the mended
 * boxes are scored again. */
#include "core/base/number.h"
#include "core/metrics/chart.h"
#include "core/metrics/object_detection/curves.h"
#include "core/metrics/object_detection/overlap_index.h"

static const double background_iou = 0.1;

enum tide_error_type {
    NO_ERROR,
    WRONG_CLASS,
    WRONG_PLACE,
    WRONG_BOTH,
    DUPLICATE,
    BACKGROUND,
    MISS,
    TYPE_COUNT
};

static const char *const type_names[TYPE_COUNT] = {
    [WRONG_CLASS] = "class",   [WRONG_PLACE] = "place",     [WRONG_BOTH] = "both",
    [DUPLICATE] = "duplicate", [BACKGROUND] = "background", [MISS] = "miss",
};

struct tide_error {
    enum tide_error_type type;
    const struct box *becomes; /* the object that it finds once mended; NULL: mending removes it */
};

struct tide_errors {
    const struct boxes *boxes;
    const struct detection_matches *matching;
    double iou_threshold;
    struct tide_error *errors; /* for each detection */
    bool *missed;              /* for each object: no mended detection would find it */
};

/* The tests are made in the order of the authors' toolbox, which settles detections that meet two.
 */
static struct tide_error classify_error(const struct tide_errors *tide,
                                        struct overlap_index *overlaps, const struct box *detection)
{
    uint32_t own_class = tide->matching->map->class_of_label[detection->label];
    struct object_overlap own = {0}, other = {0};
    for (size_t i = overlaps_of_detection(overlaps, detection); i-- > 0;) {
        struct object_overlap candidate = overlaps->candidates[i];
        const struct box *object = &overlaps->objects.items[candidate.object];
        struct object_overlap *best = object->label == own_class ? &own : &other;
        *best = !object->crowd && candidate.iou > best->iou ? candidate : *best;
    }
    bool is_misplaced = own.iou > 0 && own.iou < tide->iou_threshold;
    if (is_misplaced || other.iou >= tide->iou_threshold) {
        uint32_t object = is_misplaced ? own.object : other.object;
        bool is_free = !overlaps->taken_flags[object];
        overlaps->taken_flags[object] = true;
        return (struct tide_error){is_misplaced ? WRONG_PLACE : WRONG_CLASS,
                                   is_free ? &overlaps->objects.items[object] : NULL};
    }
    return (struct tide_error){own.iou > 0     ? DUPLICATE
                               : other.iou > 0 ? WRONG_BOTH
                                               : BACKGROUND,
                               NULL};
}

static void classify_image(void *data, struct overlap_index *overlaps)
{
    const struct tide_errors *tide = data;
    const uint32_t *matched_object = tide->matching->matched_object + overlaps->detections.first;
    struct tide_error *errors = tide->errors + overlaps->detections.first;
    for (size_t i = 0; i < overlaps->detections.count; i++) {
        if (matched_object[i] == MATCHED_NOTHING) {
            errors[i].type = BACKGROUND;
        } else if (matched_object[i] != MATCHED_IGNORED) {
            overlaps->taken_flags[matched_object[i]] = true;
        }
    }
    size_t ranked_count = overlaps_rank_detections(overlaps);
    for (size_t i = 0; i < ranked_count; i++) {
        uint32_t detection = overlaps->ranked[i].detection;
        if (matched_object[detection] == MATCHED_NOTHING) {
            errors[detection] =
                classify_error(tide, overlaps, &overlaps->detections.items[detection]);
        }
    }
    for (size_t i = 0; i < overlaps->objects.count; i++) {
        tide->missed[overlaps->objects.first + i] =
            !overlaps->taken_flags[i] && !overlaps->objects.items[i].crowd;
    }
}

/* Copies the objects, then the detections, with errors of one type mended. Detections are labelled
 * by class. Returns how many errors there were. */
static size_t fix_errors(const struct tide_errors *tide, enum tide_error_type type,
                         struct box *room, struct box_list *lists, struct boxes *fixed)
{
    const struct boxes *boxes = tide->boxes;
    size_t error_count = 0;
    fixed->object_count = fixed->detection_count = 0;
    for (size_t image = 0; image < boxes->image_count; image++) {
        struct box_list objects = boxes->objects[image], detections = boxes->detections[image];
        struct box_list *list = &lists[image];
        *list = (struct box_list){room, 0, (uint32_t)fixed->object_count};
        for (size_t i = 0; i < objects.count; i++) {
            if (type == MISS && tide->missed[objects.first + i]) {
                error_count++;
            } else {
                list->items[list->count++] = objects.items[i];
            }
        }
        fixed->object_count += list->count;
        room += list->count;

        list = &lists[boxes->image_count + image];
        *list = (struct box_list){room, 0, (uint32_t)fixed->detection_count};
        for (size_t i = 0; i < detections.count; i++) {
            struct tide_error found = tide->errors[detections.first + i];
            struct box box = detections.items[i];
            box.label = tide->matching->map->class_of_label[box.label];
            bool is_fixed = type != NO_ERROR && found.type == type;
            error_count += is_fixed;
            if (!is_fixed || found.becomes) {
                list->items[list->count] = is_fixed ? *found.becomes : box;
                list->items[list->count++].score = box.score;
            }
        }
        fixed->detection_count += list->count;
        room += list->count;
    }
    return error_count;
}

/* Fills the mAP after mending, and the number of errors. */
static bool score_fixed(const struct context *context, const struct tide_errors *tide,
                        enum tide_error_type type, double row[2], struct error *error)
{
    struct boxes fixed = *tide->boxes;
    struct class_map map = *tide->matching->map;
    struct box *room =
        ARENA_NEW(context->arena, struct box, fixed.object_count + fixed.detection_count);
    struct box_list *lists = ARENA_NEW(context->arena, struct box_list, 2 * fixed.image_count);
    uint32_t *same_class = ARENA_NEW(context->arena, uint32_t, map.count);
    if (!room || !lists || !same_class) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < map.count; i++) {
        same_class[i] = i;
    }
    map.class_of_label = same_class;
    fixed.objects = lists;
    fixed.detections = lists + fixed.image_count;
    row[1] = (double)fix_errors(tide, type, room, lists, &fixed);

    struct dataset dataset = {
        .kind = DATA_BOXES, .content = &fixed, .unit_count = fixed.image_count};
    struct scope scope;
    struct curve_rule rule = {.cap = NO_CAP, .size = SIZE_ALL};
    const struct class_curves *curves;
    if (!scope_of_dataset(context, &dataset, &scope, error) ||
        !matching_of(&scope, &map, CONVENTION_COCO, tide->iou_threshold, &rule.matching, error) ||
        !curves_of(&scope, rule, AT_101_POINTS, &curves, error)) {
        return false;
    }
    /* With every object gone, nothing is left to lose. */
    row[0] =
        curves->count ? curves_mean(curves, (struct curve_statistic){MEASURE_PRECISION, 0, 1}) : 1;
    return true;
}

static bool score_each_type(const struct context *context, const struct tide_errors *tide,
                            double rows[TYPE_COUNT][2], struct error *error)
{
    bool scored = true;
    for (enum tide_error_type type = 0; scored && type < TYPE_COUNT; type++) {
        struct context scratch;
        scored = context_with_scratch(context, &scratch, error) &&
                 score_fixed(&scratch, tide, type, rows[type], error);
        arena_destroy(scratch.arena);
    }
    return scored;
}

static bool build(const struct scope *scope, const struct config *config, json_t **chart,
                  struct error *error)
{
    struct operating_point point;
    struct tide_errors tide = {.boxes = boxes_of(scope)};
    if (!detection_operating_point(scope, config, &point, error) ||
        !matching_of(scope, point.map, CONVENTION_COCO, point.iou_threshold, &tide.matching,
                     error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    tide.iou_threshold = point.iou_threshold;
    tide.errors = ARENA_NEW(arena, struct tide_error, tide.boxes->detection_count);
    tide.missed = ARENA_NEW(arena, bool, tide.boxes->object_count);
    const char *title = arena_printf(arena, "mAP at IoU %s lost to each kind of error (TIDE)",
                                     number_brief(point.iou_threshold).text);
    if (!tide.errors || !tide.missed || !title) {
        return FAIL_MEMORY(error);
    }
    struct overlap_rule any_class = {.least_iou = fmin(background_iou, point.iou_threshold)};
    double rows[TYPE_COUNT][2];
    if (!overlaps_each_image(scope->context, tide.boxes, any_class, classify_image, &tide, error) ||
        !score_each_type(scope->context, &tide, rows, error)) {
        return false;
    }
    *chart = chart_table(title, STRINGS("error", "mAP lost", "count"), true);
    for (enum tide_error_type type = NO_ERROR + 1; *chart && type < TYPE_COUNT; type++) {
        rows[type][0] = fmax(0, rows[type][0] - rows[NO_ERROR][0]);
        if (!chart_add_row(*chart, text_of(type_names[type]), rows[type], COUNT_OF(rows[type]))) {
            json_decref(*chart);
            *chart = NULL;
        }
    }
    return *chart || FAIL_MEMORY(error);
}

const struct detail detection_tide_detail = {"error_types", true, build};
