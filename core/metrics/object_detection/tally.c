#include "core/metrics/object_detection/tally.h"

#include "core/base/sort.h"

enum {
    IMAGES_PER_TASK = 256
};

struct counter {
    struct arena *arena;
    const struct boxes *boxes;
    const struct matching *matching;
    double score_threshold;
    struct tallies *tallies;
    uint32_t *cell_of_class; /* for each thread and class: plus one; all 0 between images */
    atomic_size_t negative_scores;
};

/* The cells of one task's images. */
struct sheet {
    struct class_tally *cells;
    size_t count, capacity;
    uint32_t *cell_of_class;
    size_t negative_scores;
};

static struct tally *cell_for(struct sheet *sheet, uint32_t class_index)
{
    uint32_t *cell = &sheet->cell_of_class[class_index];
    if (*cell == 0) {
        sheet->cells[sheet->count++].class_index = class_index;
        *cell = (uint32_t)sheet->count;
    }
    return &sheet->cells[*cell - 1].tally;
}

static double iou_of(const struct box *detection, const struct box *object)
{
    double shared = overlap_area(box_corners(detection), box_corners(object));
    return overlap_iou(shared, box_area(detection), box_area(object));
}

static void count_image(const struct counter *counter, struct sheet *sheet, size_t image)
{
    struct box_list objects = counter->boxes->objects[image];
    struct box_list detections = counter->boxes->detections[image];
    for (size_t i = 0; i < objects.count; i++) {
        cell_for(sheet, objects.items[i].label)->objects += !objects.items[i].crowd;
    }
    for (size_t i = 0; i < detections.count; i++) {
        const struct box *detection = &detections.items[i];
        uint32_t took = counter->matching->took[detections.first + i];
        sheet->negative_scores += detection->score < 0;
        if (detection->score < counter->score_threshold || took == TOOK_CROWD) {
            continue;
        }
        struct tally *tally =
            cell_for(sheet, counter->matching->map->class_of_label[detection->label]);
        if (took == TOOK_NOTHING) {
            tally->false_alarms++;
        } else {
            tally->hits++;
            tally->iou_sum += iou_of(detection, &objects.items[took]);
        }
    }
}

static bool count_images(void *data, struct index_range range, size_t thread, struct error *error)
{
    struct counter *counter = data;
    const struct boxes *boxes = counter->boxes;
    struct tallies *tallies = counter->tallies;
    size_t class_count = counter->matching->map->count;
    struct sheet sheet = {.cell_of_class = counter->cell_of_class + thread * class_count};
    for (size_t image = range.first; image < range.end; image++) {
        size_t most = (size_t)boxes->objects[image].count + boxes->detections[image].count;
        size_t start = sheet.count;
        if (!ARRAY_RESERVE(counter->arena, sheet.cells, sheet.capacity, start + most + 1)) {
            return FAIL_MEMORY(error);
        }
        count_image(counter, &sheet, image);
        tallies->by_class[image].count = sheet.count - start;
        for (size_t cell = start; cell < sheet.count; cell++) {
            tally_add(&tallies->images[image], sheet.cells[cell].tally, 1);
            sheet.cell_of_class[sheet.cells[cell].class_index] = 0;
        }
    }
    for (size_t image = range.first; image < range.end; image++) {
        tallies->by_class[image].cells = sheet.cells;
        sheet.cells += tallies->by_class[image].count;
    }
    counter->negative_scores += sheet.negative_scores;
    return true;
}

static bool build(const struct scope *scope, const void *key, const void **shared,
                  struct error *error)
{
    const struct operating_point *point = key;
    struct arena *arena = scope->context->arena;
    struct counter counter = {
        .arena = arena,
        .boxes = boxes_of(scope),
        .score_threshold = point->score_threshold,
        .tallies = ARENA_NEW(arena, struct tallies, 1),
        .cell_of_class =
            ARENA_NEW(arena, uint32_t, context_thread_count(scope->context) * point->map->count),
    };
    size_t image_count = counter.boxes->image_count;
    struct image_tally *by_class = ARENA_NEW(arena, struct image_tally, image_count);
    struct tally *images = ARENA_NEW(arena, struct tally, image_count);
    if (!counter.tallies || !counter.cell_of_class || !by_class || !images) {
        return FAIL_MEMORY(error);
    }
    *counter.tallies = (struct tallies){by_class, images};
    *shared = counter.tallies;
    if (!matching_of(scope, point->map, CONVENTION_COCO, point->iou_threshold, &counter.matching,
                     error) ||
        !parallel_for_ranges(scope->context, image_count, IMAGES_PER_TASK, count_images, &counter,
                             error)) {
        return false;
    }
    if (counter.negative_scores > 0 && point->score_threshold == 0) {
        context_warn(
            scope->context, WARNING_NEGATIVE_SCORES,
            "%zu detections have a negative score, so a score_threshold of 0 leaves them out",
            atomic_load(&counter.negative_scores));
    }
    return true;
}

bool tallies_of(const struct scope *scope, struct operating_point point,
                const struct tallies **tallies, struct error *error)
{
    return scope_cached(scope, CACHE_DATASET, build, &point, sizeof point, (const void **)tallies,
                        error);
}

struct tally *tallies_by_class(const struct scope *scope, const struct class_map *map,
                               const struct tallies *tallies)
{
    struct tally *totals = ARENA_NEW(scope->context->arena, struct tally, map->count);
    for (size_t i = 0; totals && i < scope->selection.count; i++) {
        size_t image = selection_unit(scope->selection, i);
        for (size_t at = 0; at < tallies->by_class[image].count; at++) {
            const struct class_tally *cell = &tallies->by_class[image].cells[at];
            tally_add(&totals[cell->class_index], cell->tally, image_weight(scope, image));
        }
    }
    return totals;
}

bool census_take(const struct scope *scope, const struct config *config, struct census *census,
                 struct error *error)
{
    const struct tallies *tallies;
    struct operating_point *point = &census->point;
    if (!detection_operating_point(scope, config, point, error) ||
        !tallies_of(scope, *point, &tallies, error) ||
        !matching_of(scope, point->map, CONVENTION_COCO, point->iou_threshold, &census->matching,
                     error)) {
        return false;
    }
    census->totals = tallies_by_class(scope, point->map, tallies);
    census->commonest = ARENA_NEW(scope->context->arena, uint32_t, point->map->count);
    uint64_t *keys = ARENA_NEW(scope->context->arena, uint64_t, point->map->count);
    if (!census->totals || !census->commonest || !keys) {
        return FAIL_MEMORY(error);
    }
    census->count = census->count_with_objects = 0;
    for (uint32_t i = 0; i < point->map->count; i++) {
        struct tally total = census->totals[i];
        if (total.objects + total.false_alarms > 0) {
            keys[census->count] = ~((uint64_t)total.objects << 32 | (uint64_t)total.false_alarms);
            census->commonest[census->count++] = i;
            census->count_with_objects += total.objects > 0;
        }
    }
    return sort_by_keys(scope->context, keys, census->commonest, census->count, error);
}
