/* Which classes are taken for which. Hits stay hits, so the diagonal agrees with precision and
 * recall; each false alarm then takes the best missed object that it overlaps, or the background.
 */
#include "core/base/number.h"
#include "core/metrics/chart.h"
#include "core/metrics/object_detection/counts.h"
#include "core/metrics/object_detection/overlap_index.h"

struct detection_confusion {
    struct class_totals classes;
    size_t size; /* the last row and column are the background */
    struct text labels[CHART_MATRIX_LIMIT + 1];
    uint32_t *place_of_class;
    atomic_int *cells;
};

static void count(struct detection_confusion *matrix, size_t truth, size_t predicted, int change)
{
    atomic_fetch_add_explicit(&matrix->cells[truth * matrix->size + predicted], change,
                              memory_order_relaxed);
}

static size_t place_of_detection(const struct detection_confusion *matrix,
                                 const struct box *detection)
{
    return matrix->place_of_class[matrix->classes.point.map->class_of_label[detection->label]];
}

/* The one flag of an object: no detection has taken it. */
static void flag_missed_objects(void *data, struct overlap_index *index)
{
    const struct detection_confusion *matrix = data;
    const uint32_t *matched_object =
        matrix->classes.matching->matched_object + index->detections.first;
    for (size_t i = 0; i < index->objects.count; i++) {
        index->flags[i] = (struct object_flags){{box_is_target(&index->objects.items[i])}};
    }
    for (size_t i = 0; i < index->detections.count; i++) {
        if (matched_object[i] < MATCHED_IGNORED &&
            index->detections.items[i].score >= matrix->classes.point.score_threshold) {
            index->flags[matched_object[i]].words[0] = 0;
        }
    }
}

static void count_image(void *data, struct overlap_index *index)
{
    struct detection_confusion *matrix = data;
    size_t background = matrix->size - 1;
    double least_score = matrix->classes.point.score_threshold;
    const struct box *objects = index->objects.items, *detections = index->detections.items;
    const uint32_t *matched_object =
        matrix->classes.matching->matched_object + index->detections.first;
    for (size_t i = 0; i < index->detections.count; i++) {
        size_t place = place_of_detection(matrix, &detections[i]);
        if (detections[i].score >= least_score && matched_object[i] != MATCHED_IGNORED) {
            count(matrix, matched_object[i] == MATCHED_NOTHING ? background : place, place, 1);
        }
    }
    size_t ranked_count = overlaps_rank_detections(index);
    for (size_t i = 0; i < ranked_count && index->ranked[i].score >= least_score; i++) {
        uint32_t detection = index->ranked[i].detection;
        if (matched_object[detection] != MATCHED_NOTHING) {
            continue;
        }
        struct object_overlap best;
        overlaps_select(index, detection);
        if (overlaps_best(index, 0, 1, &best)) {
            size_t place = place_of_detection(matrix, &detections[detection]);
            overlaps_clear_flags(index, best, 0, 1);
            count(matrix, background, place, -1);
            count(matrix, matrix->place_of_class[objects[best.object].label], place, 1);
        }
    }
    for (size_t i = 0; i < index->objects.count; i++) {
        if (index->flags[i].words[0]) {
            count(matrix, matrix->place_of_class[objects[i].label], background, 1);
        }
    }
}

static void place_classes(struct detection_confusion *matrix)
{
    const struct class_totals *classes = &matrix->classes;
    size_t named = classes->count <= CHART_MATRIX_LIMIT ? classes->count : CHART_MATRIX_LIMIT - 1;
    for (uint32_t i = 0; i < classes->count; i++) {
        uint32_t place = i < named ? i : (uint32_t)named;
        matrix->place_of_class[classes->commonest[i]] = place;
        matrix->labels[place] =
            i < named ? classes->point.map->names[classes->commonest[i]] : TEXT("(other)");
        matrix->size = place + 1;
    }
    matrix->labels[matrix->size++] = TEXT("(background)");
}

static bool build(const struct scope *scope, const struct config *config, json_t **chart,
                  struct error *error)
{
    struct detection_confusion matrix = {0};
    if (!class_totals_of(scope, config, &matrix.classes, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    struct operating_point point = matrix.classes.point;
    size_t most_cells = COUNT_OF(matrix.labels) * COUNT_OF(matrix.labels);
    matrix.place_of_class = ARENA_NEW(arena, uint32_t, point.map->count);
    matrix.cells = ARENA_NEW(arena, atomic_int, most_cells);
    double *counts = ARENA_NEW(arena, double, most_cells);
    const char *title = arena_printf(arena, "Class confusion at IoU %s and score %s",
                                     number_brief(point.iou_threshold).text,
                                     number_brief(point.score_threshold).text);
    if (!matrix.place_of_class || !matrix.cells || !counts || !title) {
        return FAIL_MEMORY(error);
    }
    place_classes(&matrix);
    struct overlap_rule any_class = {.settings = {point.iou_threshold, point.sigmas},
                                     .set_flags = flag_missed_objects,
                                     .visit = count_image,
                                     .data = &matrix};
    if (!overlaps_each_image(scope->context, boxes_of(scope), any_class, error)) {
        return false;
    }
    for (size_t i = 0; i < matrix.size * matrix.size; i++) {
        counts[i] = matrix.cells[i];
    }
    *chart = chart_matrix(title, matrix.labels, counts, matrix.size);
    return *chart || FAIL_MEMORY(error);
}

const struct detail detection_confusion_detail = {"class_confusion", true, build};
