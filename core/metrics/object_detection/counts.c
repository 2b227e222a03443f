/* Counts hits and false alarms from the matches. */
#include "core/metrics/object_detection/counts.h"

#include <float.h>

#include "core/base/sort.h"

enum {
    IMAGES_PER_TASK = 256
};

struct detection_counter {
    struct arena *arena;
    const struct boxes *boxes;
    const struct detection_matches *matching;
    double score_threshold;
    const double *weakest_hits; /* for each class, if the threshold adapts to images */
    struct overlap_settings settings;
    struct image_counts *image_counts;
    uint32_t *cell_of_class; /* for each thread and class: plus one; all 0 between images */
    atomic_size_t negative_scores;
    atomic_size_t scores_above_one, score_count;
};

/* The cells of one task's images. */
struct count_buffer {
    struct class_detection_counts *cells;
    size_t count, capacity;
    uint32_t *cell_of_class;
    size_t negative_scores;
    size_t scores_above_one, score_count;
};

static struct detection_counts *cell_for(struct count_buffer *buffer, uint32_t class_index)
{
    uint32_t *cell = &buffer->cell_of_class[class_index];
    if (*cell == 0) {
        buffer->cells[buffer->count++].class_index = class_index;
        *cell = (uint32_t)buffer->count;
    }
    return &buffer->cells[*cell - 1].counts;
}

/* The lowest score of a hit in each class, or NULL when memory is short. */
static const double *find_weakest_hits(const struct detection_counter *counter)
{
    const struct class_map *map = counter->matching->map;
    double *weakest = ARENA_NEW(counter->arena, double, map->count);
    for (size_t i = 0; weakest && i < map->count; i++) {
        weakest[i] = INFINITY;
    }
    for (size_t image = 0; weakest && image < counter->boxes->image_count; image++) {
        struct box_list detections = counter->boxes->detections[image];
        for (size_t i = 0; i < detections.count; i++) {
            if (counter->matching->matched_object[detections.first + i] < MATCHED_IGNORED) {
                double *score = &weakest[map->class_of_label[detections.items[i].label]];
                *score = MIN(*score, detections.items[i].score);
            }
        }
    }
    return weakest;
}

/* Low enough for all of the image's hits, and for its strongest false alarm that lowers AP, which
 * one does unless every hit of its class outranks it. With no threshold at all, the many faint
 * detections that detectors emit would drown the mistakes that matter. */
static double adapt_threshold(const struct detection_counter *counter, struct box_list detections)
{
    const uint32_t *class_of_label = counter->matching->map->class_of_label;
    double threshold = counter->score_threshold, strongest_alarm = -INFINITY;
    for (size_t i = 0; i < detections.count; i++) {
        const struct box *detection = &detections.items[i];
        uint32_t matched_object = counter->matching->matched_object[detections.first + i];
        if (matched_object < MATCHED_IGNORED) {
            threshold = MIN(threshold, detection->score);
        } else if (detection->score > strongest_alarm && matched_object == MATCHED_NOTHING &&
                   detection->score >= counter->weakest_hits[class_of_label[detection->label]]) {
            strongest_alarm = detection->score;
        }
    }
    return isinf(strongest_alarm) ? threshold : MIN(threshold, strongest_alarm);
}

static void count_image(const struct detection_counter *counter, struct count_buffer *buffer,
                        size_t image)
{
    struct box_list objects = counter->boxes->objects[image];
    struct box_list detections = counter->boxes->detections[image];
    double threshold =
        counter->weakest_hits ? adapt_threshold(counter, detections) : counter->score_threshold;
    counter->image_counts->score_thresholds[image] = threshold;
    for (size_t i = 0; i < objects.count; i++) {
        cell_for(buffer, objects.items[i].label)->objects += box_is_target(&objects.items[i]);
    }
    for (size_t i = 0; i < detections.count; i++) {
        const struct box *detection = &detections.items[i];
        uint32_t matched_object = counter->matching->matched_object[detections.first + i];
        buffer->negative_scores += detection->score < 0;
        buffer->scores_above_one += detection->score > 1;
        buffer->score_count++;
        if (detection->score < threshold || matched_object == MATCHED_IGNORED) {
            continue;
        }
        struct detection_counts *counts =
            cell_for(buffer, counter->matching->map->class_of_label[detection->label]);
        if (matched_object == MATCHED_NOTHING) {
            counts->false_alarms++;
        } else {
            counts->hits++;
            counts->iou_sum += counter->weakest_hits ? 0
                                                     : boxes_overlap(counter->boxes, detection,
                                                                     &objects.items[matched_object],
                                                                     &counter->settings);
        }
    }
}

static bool count_images(void *data, struct index_range range, size_t thread, struct error *error)
{
    struct detection_counter *counter = data;
    const struct boxes *boxes = counter->boxes;
    struct image_counts *image_counts = counter->image_counts;
    size_t class_count = counter->matching->map->count;
    struct count_buffer buffer = {.cell_of_class = counter->cell_of_class + thread * class_count};
    for (size_t image = range.first; image < range.end; image++) {
        size_t most = (size_t)boxes->objects[image].count + boxes->detections[image].count;
        size_t start = buffer.count;
        if (!ARRAY_RESERVE(counter->arena, buffer.cells, buffer.capacity, start + most + 1)) {
            return FAIL_MEMORY(error);
        }
        count_image(counter, &buffer, image);
        image_counts->by_class[image].count = buffer.count - start;
        for (size_t cell = start; cell < buffer.count; cell++) {
            counts_add(&image_counts->images[image], buffer.cells[cell].counts, 1);
            buffer.cell_of_class[buffer.cells[cell].class_index] = 0;
        }
    }
    for (size_t image = range.first; image < range.end; image++) {
        image_counts->by_class[image].cells = buffer.cells;
        buffer.cells += image_counts->by_class[image].count;
    }
    counter->negative_scores += buffer.negative_scores;
    counter->scores_above_one += buffer.scores_above_one;
    counter->score_count += buffer.score_count;
    return true;
}

static bool build(const struct scope *scope, const void *key, const void **shared,
                  struct error *error)
{
    const struct operating_point *point = key;
    struct arena *arena = scope->context->arena;
    struct detection_counter counter = {
        .arena = arena,
        .boxes = boxes_of(scope),
        .score_threshold = point->score_threshold,
        .settings = {DBL_MIN, point->sigmas},
        .image_counts = ARENA_NEW(arena, struct image_counts, 1),
        .cell_of_class =
            ARENA_NEW(arena, uint32_t, context_thread_count(scope->context) * point->map->count),
    };
    size_t image_count = counter.boxes->image_count;
    struct image_class_counts *by_class = ARENA_NEW(arena, struct image_class_counts, image_count);
    struct detection_counts *images = ARENA_NEW(arena, struct detection_counts, image_count);
    double *thresholds = ARENA_NEW(arena, double, image_count);
    if (!counter.image_counts || !counter.cell_of_class || !by_class || !images || !thresholds) {
        return FAIL_MEMORY(error);
    }
    *counter.image_counts = (struct image_counts){
        .by_class = by_class, .images = images, .score_thresholds = thresholds};
    *shared = counter.image_counts;
    if (!matching_of(scope, *point, CONVENTION_COCO, &counter.matching, error)) {
        return false;
    }
    if (point->adapts_to_images) {
        counter.weakest_hits = find_weakest_hits(&counter);
        if (!counter.weakest_hits) {
            return FAIL_MEMORY(error);
        }
    }
    if (!parallel_for_ranges(scope->context, image_count, IMAGES_PER_TASK, count_images, &counter,
                             error)) {
        return false;
    }
    counter.image_counts->negative_scores = counter.negative_scores;
    counter.image_counts->scores_above_one = counter.scores_above_one;
    counter.image_counts->score_count = counter.score_count;
    return true;
}

bool image_counts_of(const struct scope *scope, struct operating_point point,
                     const struct image_counts **image_counts, struct error *error)
{
    return scope_cached(scope, CACHE_DATASET, build, &point, sizeof point,
                        (const void **)image_counts, error);
}

struct detection_counts *counts_by_class(const struct scope *scope, const struct class_map *map,
                                         const struct image_counts *image_counts)
{
    struct detection_counts *totals =
        ARENA_NEW(scope->context->arena, struct detection_counts, map->count);
    for (size_t i = 0; totals && i < scope->selection.count; i++) {
        size_t image = selection_unit(scope->selection, i);
        for (size_t at = 0; at < image_counts->by_class[image].count; at++) {
            const struct class_detection_counts *cell = &image_counts->by_class[image].cells[at];
            counts_add(&totals[cell->class_index], cell->counts, image_weight(scope, image));
        }
    }
    return totals;
}

bool class_totals_of(const struct scope *scope, const struct config *config,
                     struct class_totals *classes, struct error *error)
{
    const struct image_counts *image_counts;
    struct operating_point *point = &classes->point;
    if (!detection_operating_point(scope, config, point, error) ||
        !image_counts_of(scope, *point, &image_counts, error) ||
        !matching_of(scope, *point, CONVENTION_COCO, &classes->matching, error)) {
        return false;
    }
    classes->totals = counts_by_class(scope, point->map, image_counts);
    classes->commonest = ARENA_NEW(scope->context->arena, uint32_t, point->map->count);
    uint64_t *keys = ARENA_NEW(scope->context->arena, uint64_t, point->map->count);
    if (!classes->totals || !classes->commonest || !keys) {
        return FAIL_MEMORY(error);
    }
    classes->count = classes->count_with_objects = 0;
    for (uint32_t i = 0; i < point->map->count; i++) {
        struct detection_counts total = classes->totals[i];
        if (total.objects + total.false_alarms > 0) {
            keys[classes->count] = ~((uint64_t)total.objects << 32 | (uint64_t)total.false_alarms);
            classes->commonest[classes->count++] = i;
            classes->count_with_objects += total.objects > 0;
        }
    }
    return sort_by_keys(scope->context, keys, classes->commonest, classes->count, error);
}
