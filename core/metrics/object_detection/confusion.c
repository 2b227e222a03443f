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
    atomic_uint *cells;
};

static void count(struct detection_confusion *matrix, size_t truth, size_t predicted)
{
    atomic_fetch_add_explicit(&matrix->cells[truth * matrix->size + predicted], 1,
                              memory_order_relaxed);
}

static size_t place_of_detection(const struct detection_confusion *matrix,
                                 const struct box *detection)
{
    return matrix->place_of_class[matrix->classes.point.map->class_of_label[detection->label]];
}

static void count_pair(struct detection_confusion *matrix, struct overlap_index *overlaps,
                       uint32_t object, const struct box *detection)
{
    overlaps->taken_flags[object] = true;
    count(matrix, matrix->place_of_class[overlaps->objects.items[object].label],
          place_of_detection(matrix, detection));
}

static void reassign_false_alarm(struct detection_confusion *matrix, struct overlap_index *overlaps,
                                 const struct box *detection)
{
    size_t candidate_count = overlaps_of_detection(overlaps, detection);
    for (size_t i = 0; i < candidate_count; i++) {
        uint32_t object = overlaps->candidates[i].object;
        if (!overlaps->taken_flags[object] && !overlaps->objects.items[object].crowd) {
            count_pair(matrix, overlaps, object, detection);
            size_t cell = (matrix->size - 1) * matrix->size + place_of_detection(matrix, detection);
            atomic_fetch_sub_explicit(&matrix->cells[cell], 1, memory_order_relaxed);
            return;
        }
    }
}

static void count_image(void *data, struct overlap_index *overlaps)
{
    struct detection_confusion *matrix = data;
    size_t background = matrix->size - 1;
    double least_score = matrix->classes.point.score_threshold;
    const struct box *detections = overlaps->detections.items;
    const uint32_t *matched_object =
        matrix->classes.matching->matched_object + overlaps->detections.first;
    for (size_t i = 0; i < overlaps->detections.count; i++) {
        if (detections[i].score >= least_score && matched_object[i] == MATCHED_NOTHING) {
            count(matrix, background, place_of_detection(matrix, &detections[i]));
        } else if (detections[i].score >= least_score && matched_object[i] != MATCHED_IGNORED) {
            count_pair(matrix, overlaps, matched_object[i], &detections[i]);
        }
    }
    size_t ranked_count = overlaps_rank_detections(overlaps);
    for (size_t i = 0; i < ranked_count && overlaps->ranked[i].score >= least_score; i++) {
        uint32_t detection = overlaps->ranked[i].detection;
        if (matched_object[detection] == MATCHED_NOTHING) {
            reassign_false_alarm(matrix, overlaps, &detections[detection]);
        }
    }
    for (size_t i = 0; i < overlaps->objects.count; i++) {
        const struct box *object = &overlaps->objects.items[i];
        if (!overlaps->taken_flags[i] && !object->crowd) {
            count(matrix, matrix->place_of_class[object->label], background);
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
    matrix.cells = ARENA_NEW(arena, atomic_uint, most_cells);
    double *counts = ARENA_NEW(arena, double, most_cells);
    const char *title = arena_printf(arena, "Class confusion at IoU %s and score %s",
                                     number_brief(point.iou_threshold).text,
                                     number_brief(point.score_threshold).text);
    if (!matrix.place_of_class || !matrix.cells || !counts || !title) {
        return FAIL_MEMORY(error);
    }
    place_classes(&matrix);
    struct overlap_rule any_class = {.least_iou = point.iou_threshold};
    if (!overlaps_each_image(scope->context, boxes_of(scope), any_class, count_image, &matrix,
                             error)) {
        return false;
    }
    for (size_t i = 0; i < matrix.size * matrix.size; i++) {
        counts[i] = matrix.cells[i];
    }
    *chart = chart_matrix(title, matrix.labels, counts, matrix.size);
    return *chart || FAIL_MEMORY(error);
}

const struct detail detection_confusion_detail = {"class_confusion", true, build};
