/* The mAP lost to each kind of error, after Bolya et al., "TIDE" (ECCV 2020). Every false alarm and
 * miss is given one kind. An oracle then mends the errors of one kind at a time, and the mended
 * boxes are scored again. */
#include "core/base/number.h"
#include "core/metrics/chart.h"
#include "core/metrics/object_detection/curves.h"
#include "core/metrics/object_detection/finder.h"

static const double background_iou = 0.1;

enum error_type {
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

struct diagnosis {
    enum error_type type;
    const struct box *becomes; /* the object that it finds once mended; NULL: mending removes it */
};

struct clinic {
    const struct boxes *boxes;
    const struct matching *matching;
    double iou_threshold;
    struct diagnosis *diagnoses; /* for each detection */
    bool *missed;                /* for each object: no mended detection would find it */
};

/* The tests are made in the order of the authors' toolbox, which settles detections that meet two.
 */
static struct diagnosis diagnose(const struct clinic *clinic, struct finder *finder,
                                 const struct box *detection)
{
    uint32_t own_class = clinic->matching->map->class_of_label[detection->label];
    struct candidate own = {0}, other = {0};
    for (size_t i = finder_candidates(finder, detection); i-- > 0;) {
        struct candidate candidate = finder->candidates[i];
        const struct box *object = &finder->objects.items[candidate.object];
        struct candidate *best = object->label == own_class ? &own : &other;
        *best = !object->crowd && candidate.iou > best->iou ? candidate : *best;
    }
    bool is_misplaced = own.iou > 0 && own.iou < clinic->iou_threshold;
    if (is_misplaced || other.iou >= clinic->iou_threshold) {
        uint32_t object = is_misplaced ? own.object : other.object;
        bool is_free = !finder->marks[object];
        finder->marks[object] = true;
        return (struct diagnosis){is_misplaced ? WRONG_PLACE : WRONG_CLASS,
                                  is_free ? &finder->objects.items[object] : NULL};
    }
    return (struct diagnosis){own.iou > 0     ? DUPLICATE
                              : other.iou > 0 ? WRONG_BOTH
                                              : BACKGROUND,
                              NULL};
}

static void diagnose_image(void *data, struct finder *finder)
{
    const struct clinic *clinic = data;
    const uint32_t *took = clinic->matching->took + finder->detections.first;
    struct diagnosis *diagnoses = clinic->diagnoses + finder->detections.first;
    for (size_t i = 0; i < finder->detections.count; i++) {
        if (took[i] == TOOK_NOTHING) {
            diagnoses[i].type = BACKGROUND;
        } else if (took[i] != TOOK_CROWD) {
            finder->marks[took[i]] = true;
        }
    }
    size_t contender_count = finder_contenders(finder);
    for (size_t i = 0; i < contender_count; i++) {
        uint32_t detection = finder->contenders[i].detection;
        if (took[detection] == TOOK_NOTHING) {
            diagnoses[detection] = diagnose(clinic, finder, &finder->detections.items[detection]);
        }
    }
    for (size_t i = 0; i < finder->objects.count; i++) {
        clinic->missed[finder->objects.first + i] =
            !finder->marks[i] && !finder->objects.items[i].crowd;
    }
}

/* Copies the objects, then the detections, with errors of one type mended. Detections are labelled
 * by class. Returns how many errors there were. */
static size_t mend(const struct clinic *clinic, enum error_type type, struct box *room,
                   struct box_list *lists, struct boxes *mended)
{
    const struct boxes *boxes = clinic->boxes;
    size_t errors = 0;
    mended->object_count = mended->detection_count = 0;
    for (size_t image = 0; image < boxes->image_count; image++) {
        struct box_list objects = boxes->objects[image], detections = boxes->detections[image];
        struct box_list *list = &lists[image];
        *list = (struct box_list){room, 0, (uint32_t)mended->object_count};
        for (size_t i = 0; i < objects.count; i++) {
            if (type == MISS && clinic->missed[objects.first + i]) {
                errors++;
            } else {
                list->items[list->count++] = objects.items[i];
            }
        }
        mended->object_count += list->count;
        room += list->count;

        list = &lists[boxes->image_count + image];
        *list = (struct box_list){room, 0, (uint32_t)mended->detection_count};
        for (size_t i = 0; i < detections.count; i++) {
            struct diagnosis diagnosis = clinic->diagnoses[detections.first + i];
            struct box box = detections.items[i];
            box.label = clinic->matching->map->class_of_label[box.label];
            bool is_mended = type != NO_ERROR && diagnosis.type == type;
            errors += is_mended;
            if (!is_mended || diagnosis.becomes) {
                list->items[list->count] = is_mended ? *diagnosis.becomes : box;
                list->items[list->count++].score = box.score;
            }
        }
        mended->detection_count += list->count;
        room += list->count;
    }
    return errors;
}

/* Fills the mAP after mending, and the number of errors. */
static bool score_mended(const struct context *context, const struct clinic *clinic,
                         enum error_type type, double row[2], struct error *error)
{
    struct boxes mended = *clinic->boxes;
    struct class_map map = *clinic->matching->map;
    struct box *room =
        ARENA_NEW(context->arena, struct box, mended.object_count + mended.detection_count);
    struct box_list *lists = ARENA_NEW(context->arena, struct box_list, 2 * mended.image_count);
    uint32_t *same_class = ARENA_NEW(context->arena, uint32_t, map.count);
    if (!room || !lists || !same_class) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < map.count; i++) {
        same_class[i] = i;
    }
    map.class_of_label = same_class;
    mended.objects = lists;
    mended.detections = lists + mended.image_count;
    row[1] = (double)mend(clinic, type, room, lists, &mended);

    struct dataset dataset = {
        .kind = DATA_BOXES, .content = &mended, .unit_count = mended.image_count};
    struct scope scope;
    struct trail_rule rule = {.cap = NO_CAP, .size = SIZE_ALL};
    const struct curves *curves;
    if (!scope_of_dataset(context, &dataset, &scope, error) ||
        !matching_of(&scope, &map, CONVENTION_COCO, clinic->iou_threshold, &rule.matching, error) ||
        !curves_of(&scope, rule, AT_101_POINTS, &curves, error)) {
        return false;
    }
    /* With every object gone, nothing is left to lose. */
    row[0] =
        curves->count ? curves_mean(curves, (struct curve_reading){MEASURE_PRECISION, 0, 1}) : 1;
    return true;
}

static bool score_each_type(const struct context *context, const struct clinic *clinic,
                            double rows[TYPE_COUNT][2], struct error *error)
{
    bool scored = true;
    for (enum error_type type = 0; scored && type < TYPE_COUNT; type++) {
        struct context scratch;
        scored = context_with_scratch(context, &scratch, error) &&
                 score_mended(&scratch, clinic, type, rows[type], error);
        arena_destroy(scratch.arena);
    }
    return scored;
}

static bool build(const struct scope *scope, const struct config *config, json_t **chart,
                  struct error *error)
{
    struct operating_point point;
    struct clinic clinic = {.boxes = boxes_of(scope)};
    if (!detection_operating_point(scope, config, &point, error) ||
        !matching_of(scope, point.map, CONVENTION_COCO, point.iou_threshold, &clinic.matching,
                     error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    clinic.iou_threshold = point.iou_threshold;
    clinic.diagnoses = ARENA_NEW(arena, struct diagnosis, clinic.boxes->detection_count);
    clinic.missed = ARENA_NEW(arena, bool, clinic.boxes->object_count);
    const char *title = arena_printf(arena, "mAP at IoU %s lost to each kind of error (TIDE)",
                                     number_brief(point.iou_threshold).text);
    if (!clinic.diagnoses || !clinic.missed || !title) {
        return FAIL_MEMORY(error);
    }
    struct overlap_rule any_class = {.least_iou = fmin(background_iou, point.iou_threshold)};
    double rows[TYPE_COUNT][2];
    if (!finder_each_image(scope->context, clinic.boxes, any_class, diagnose_image, &clinic,
                           error) ||
        !score_each_type(scope->context, &clinic, rows, error)) {
        return false;
    }
    *chart = chart_table(title, STRINGS("error", "mAP lost", "count"), true);
    for (enum error_type type = NO_ERROR + 1; *chart && type < TYPE_COUNT; type++) {
        rows[type][0] = fmax(0, rows[type][0] - rows[NO_ERROR][0]);
        if (!chart_add_row(*chart, text_of(type_names[type]), rows[type], COUNT_OF(rows[type]))) {
            json_decref(*chart);
            *chart = NULL;
        }
    }
    return *chart || FAIL_MEMORY(error);
}

const struct detail detection_tide_detail = {"error_types", true, build};
