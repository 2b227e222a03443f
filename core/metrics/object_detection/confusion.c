/* Which classes are taken for which. Hits stay hits, so the diagonal agrees with precision and
 * recall; each false alarm then takes the best missed object that it overlaps, or the background.
 */
#include "core/base/number.h"
#include "core/metrics/chart.h"
#include "core/metrics/object_detection/finder.h"
#include "core/metrics/object_detection/tally.h"

struct matrix {
    struct census census;
    size_t size; /* the last row and column are the background */
    struct text labels[CHART_MATRIX_LIMIT + 1];
    uint32_t *place_of_class;
    atomic_uint *cells;
};

static void count(struct matrix *matrix, size_t truth, size_t predicted)
{
    atomic_fetch_add_explicit(&matrix->cells[truth * matrix->size + predicted], 1,
                              memory_order_relaxed);
}

static size_t place_of_detection(const struct matrix *matrix, const struct box *detection)
{
    return matrix->place_of_class[matrix->census.point.map->class_of_label[detection->label]];
}

static void count_pair(struct matrix *matrix, struct finder *finder, uint32_t object,
                       const struct box *detection)
{
    finder->marks[object] = true;
    count(matrix, matrix->place_of_class[finder->objects.items[object].label],
          place_of_detection(matrix, detection));
}

static void reassign_false_alarm(struct matrix *matrix, struct finder *finder,
                                 const struct box *detection)
{
    size_t candidate_count = finder_candidates(finder, detection);
    for (size_t i = 0; i < candidate_count; i++) {
        uint32_t object = finder->candidates[i].object;
        if (!finder->marks[object] && !finder->objects.items[object].crowd) {
            count_pair(matrix, finder, object, detection);
            size_t cell = (matrix->size - 1) * matrix->size + place_of_detection(matrix, detection);
            atomic_fetch_sub_explicit(&matrix->cells[cell], 1, memory_order_relaxed);
            return;
        }
    }
}

static void count_image(void *data, struct finder *finder)
{
    struct matrix *matrix = data;
    size_t background = matrix->size - 1;
    double least_score = matrix->census.point.score_threshold;
    const struct box *detections = finder->detections.items;
    const uint32_t *took = matrix->census.matching->took + finder->detections.first;
    for (size_t i = 0; i < finder->detections.count; i++) {
        if (detections[i].score >= least_score && took[i] == TOOK_NOTHING) {
            count(matrix, background, place_of_detection(matrix, &detections[i]));
        } else if (detections[i].score >= least_score && took[i] != TOOK_CROWD) {
            count_pair(matrix, finder, took[i], &detections[i]);
        }
    }
    size_t contender_count = finder_contenders(finder);
    for (size_t i = 0; i < contender_count && finder->contenders[i].score >= least_score; i++) {
        uint32_t detection = finder->contenders[i].detection;
        if (took[detection] == TOOK_NOTHING) {
            reassign_false_alarm(matrix, finder, &detections[detection]);
        }
    }
    for (size_t i = 0; i < finder->objects.count; i++) {
        const struct box *object = &finder->objects.items[i];
        if (!finder->marks[i] && !object->crowd) {
            count(matrix, matrix->place_of_class[object->label], background);
        }
    }
}

static void place_classes(struct matrix *matrix)
{
    const struct census *census = &matrix->census;
    size_t named = census->count <= CHART_MATRIX_LIMIT ? census->count : CHART_MATRIX_LIMIT - 1;
    for (uint32_t i = 0; i < census->count; i++) {
        uint32_t place = i < named ? i : (uint32_t)named;
        matrix->place_of_class[census->commonest[i]] = place;
        matrix->labels[place] =
            i < named ? census->point.map->names[census->commonest[i]] : TEXT("(other)");
        matrix->size = place + 1;
    }
    matrix->labels[matrix->size++] = TEXT("(background)");
}

static bool build(const struct scope *scope, const struct config *config, json_t **chart,
                  struct error *error)
{
    struct matrix matrix = {0};
    if (!census_take(scope, config, &matrix.census, error)) {
        return false;
    }
    struct arena *arena = scope->context->arena;
    struct operating_point point = matrix.census.point;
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
    if (!finder_each_image(scope->context, boxes_of(scope), any_class, count_image, &matrix,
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
