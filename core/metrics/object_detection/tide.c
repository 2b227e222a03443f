/* The mAP lost to each kind of error, after Bolya et al., "TIDE" (ECCV 2020). Every false alarm and
 * miss is given one kind. An oracle then fixes the errors of one kind at a time, and the fixed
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
    struct object_overlap own; /* the best object of its own class; the IoU is 0 if none is near */
    const struct box *becomes; /* the object that it finds once fixed; NULL: the fix removes it */
};

struct tide_errors {
    const struct boxes *boxes;
    const struct detection_matches *matching;
    struct operating_point point;
    struct tide_error *errors; /* for each detection */
    bool *missed;              /* for each object: no fixed detection would find it */
};

/* A class's bits, and then their opposites. Two classes differ exactly if the code of one shares a
 * bit with the code of the other's complement. */
static uint64_t class_code(uint32_t class_index)
{
    return (uint64_t)~class_index << 32 | class_index;
}

static void flag_classes(void *data, struct overlap_index *index)
{
    (void)data;
    for (size_t i = 0; i < index->objects.count; i++) {
        const struct box *object = &index->objects.items[i];
        index->flags[i] =
            (struct object_flags){{box_is_target(object) ? class_code(object->label) : 0}};
    }
}

static void find_own_objects(void *data, struct overlap_index *index)
{
    const struct tide_errors *tide = data;
    size_t ranked_count = overlaps_rank_detections(index);
    for (size_t i = 0; i < ranked_count; i++) {
        size_t detection = index->detections.first + index->ranked[i].detection;
        struct object_overlap best;
        if (tide->matching->matched_object[detection] == MATCHED_NOTHING) {
            overlaps_select(index, index->ranked[i].detection);
            if (overlaps_best(index, 0, UINT64_MAX, &best)) {
                tide->errors[detection].own = best;
            }
        }
    }
}

/* The tests are made in the order of the authors' toolbox, which settles detections that meet two.
 */
static void classify_error(const struct tide_errors *tide, struct overlap_index *index,
                           uint32_t detection)
{
    struct tide_error *found = &tide->errors[index->detections.first + detection];
    uint32_t own_class = tide->point.map->class_of_label[index->detections.items[detection].label];
    struct object_overlap other;
    overlaps_select(index, detection);
    bool has_other = overlaps_best(index, 0, class_code(~own_class), &other);
    bool is_misplaced = found->own.iou > 0 && found->own.iou < tide->point.iou_threshold;
    if (is_misplaced || (has_other && other.iou >= tide->point.iou_threshold)) {
        uint32_t object = is_misplaced ? found->own.object : other.object;
        bool *missed = &tide->missed[index->objects.first + object];
        found->type = is_misplaced ? WRONG_PLACE : WRONG_CLASS;
        found->becomes = *missed ? &index->objects.items[object] : NULL;
        *missed = false;
    } else {
        found->type = found->own.iou > 0 ? DUPLICATE : has_other ? WRONG_BOTH : BACKGROUND;
    }
}

static void classify_image(void *data, struct overlap_index *index)
{
    const struct tide_errors *tide = data;
    const uint32_t *matched_object = tide->matching->matched_object + index->detections.first;
    bool *missed = tide->missed + index->objects.first;
    for (size_t i = 0; i < index->objects.count; i++) {
        missed[i] = box_is_target(&index->objects.items[i]);
    }
    for (size_t i = 0; i < index->detections.count; i++) {
        if (matched_object[i] == MATCHED_NOTHING) {
            tide->errors[index->detections.first + i].type = BACKGROUND;
        } else if (matched_object[i] != MATCHED_IGNORED) {
            missed[matched_object[i]] = false;
        }
    }
    size_t ranked_count = overlaps_rank_detections(index);
    for (size_t i = 0; i < ranked_count; i++) {
        if (matched_object[index->ranked[i].detection] == MATCHED_NOTHING) {
            classify_error(tide, index, index->ranked[i].detection);
        }
    }
}

static bool classify_errors(const struct context *context, struct tide_errors *tide,
                            struct error *error)
{
    struct overlap_rule own_class = {
        .map = tide->point.map,
        .settings = {fmin(background_iou, tide->point.iou_threshold), tide->point.sigmas},
        .first_on_tie = true,
        .set_flags = flag_classes,
        .visit = find_own_objects,
        .data = tide,
    };
    struct overlap_rule any_class = own_class;
    any_class.map = NULL;
    any_class.visit = classify_image;
    return overlaps_each_image(context, tide->boxes, own_class, error) &&
           overlaps_each_image(context, tide->boxes, any_class, error);
}

/* Copies the objects, then the detections, with errors of one type mended. Detections are labelled
 * by class. Returns how many errors there were. */
static size_t fix_errors(const struct tide_errors *tide, enum tide_error_type type,
                         struct box *room, struct box_list *lists, struct shape **shapes,
                         struct boxes *fixed)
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
            if (is_fixed && !found.becomes) {
                continue;
            }
            struct box *copy = &list->items[list->count];
            *copy = is_fixed ? *found.becomes : box;
            copy->score = box.score;
            if (boxes->kind) {
                shapes[list->first + list->count] =
                    (is_fixed ? boxes->object_shapes : boxes->detection_shapes)[copy->shape];
                box_set_shape(copy, list->first + list->count);
            }
            list->count++;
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
    struct shape **shapes =
        ARENA_NEW(context->arena, struct shape *, fixed.kind ? fixed.detection_count : 0);
    if (!room || !lists || !same_class || !shapes) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < map.count; i++) {
        same_class[i] = i;
    }
    map.class_of_label = same_class;
    fixed.detection_shapes = shapes;
    fixed.objects = lists;
    fixed.detections = lists + fixed.image_count;
    row[1] = (double)fix_errors(tide, type, room, lists, shapes, &fixed);

    struct dataset dataset = {
        .kind = DATA_BOXES, .content = &fixed, .unit_count = fixed.image_count};
    struct operating_point point = tide->point;
    point.map = &map;
    struct scope scope;
    struct curve_rule rule = {.cap = NO_CAP, .size = SIZE_ALL};
    const struct class_curves *curves;
    if (!scope_of_dataset(context, &dataset, &scope, error) ||
        !matching_of(&scope, point, CONVENTION_COCO, &rule.matching, error) ||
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
        !matching_of(scope, point, CONVENTION_COCO, &tide.matching, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    tide.point = point;
    tide.errors = ARENA_NEW(arena, struct tide_error, tide.boxes->detection_count);
    tide.missed = ARENA_NEW(arena, bool, tide.boxes->object_count);
    const char *title = arena_printf(arena, "mAP at IoU %s lost to each kind of error (TIDE)",
                                     number_brief(point.iou_threshold).text);
    if (!tide.errors || !tide.missed || !title) {
        return FAIL_MEMORY(error);
    }

    double rows[TYPE_COUNT][2];
    if (!classify_errors(scope->context, &tide, error) ||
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
