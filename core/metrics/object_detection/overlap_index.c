#include "core/metrics/object_detection/overlap_index.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    IMAGES_PER_TASK = 32,
    SCANNED_CELL_LIMIT = 16 /* objects in a cell, up to which a scan beats a search */
};

struct indexed_object {
    struct corners corners;
    double area;
    double reach; /* the greatest right edge in its cell, up to here */
    uint32_t object;
    bool crowd;
};

/* The image's objects of one class. */
struct object_range {
    uint32_t begin, count;
};

struct overlap_thread {
    struct overlap_index overlaps; /* first, so that a finder leads to its thread */
    const struct context *context;
    struct overlap_rule rule;
    struct indexed_object *indexed;
    struct object_range *cells; /* by class; all empty between images */
    char apart[128];            /* from the next thread's cache lines */
};

static struct corners corners_under(const struct overlap_rule *rule, const struct box *box)
{
    struct corners corners = box_corners(box);
    corners.right += rule->whole_pixels;
    corners.bottom += rule->whole_pixels;
    return corners;
}

static double area_under(const struct overlap_rule *rule, const struct box *box)
{
    return rule->whole_pixels ? corners_area(corners_under(rule, box)) : box_area(box);
}

static struct object_range *cell_of_object(const struct overlap_thread *thread,
                                           const struct box *object)
{
    return &thread->cells[thread->rule.map ? object->label : 0];
}

static int by_left_edge(const void *a, const void *b)
{
    double left = ((const struct indexed_object *)a)->corners.left;
    double other = ((const struct indexed_object *)b)->corners.left;
    return (left > other) - (left < other);
}

static void order_cell(struct indexed_object *indexed, size_t count)
{
    qsort(indexed, count, sizeof *indexed, by_left_edge);
    double reach = indexed[0].corners.right;
    for (size_t i = 0; i < count; i++) {
        reach = MAX(indexed[i].corners.right, reach);
        indexed[i].reach = reach;
    }
}

/* Each cell is filled from its end, so `begin` is right once all its objects are in. Meanwhile it
 * is one too high, to tell a cell that has room from one that has none yet. */
static void index_objects(struct overlap_thread *thread)
{
    struct box_list objects = thread->overlaps.objects;
    for (size_t i = 0; i < objects.count; i++) {
        cell_of_object(thread, &objects.items[i])->count++;
    }
    uint32_t used = 0;
    for (uint32_t i = 0; i < objects.count; i++) {
        const struct box *object = &objects.items[i];
        struct object_range *cell = cell_of_object(thread, object);
        if (cell->begin == 0) {
            used += cell->count;
            cell->begin = used + 1;
        }
        thread->indexed[--cell->begin - 1] = (struct indexed_object){
            .corners = corners_under(&thread->rule, object),
            .area = area_under(&thread->rule, object),
            .object = i,
            .crowd = object->crowd && !thread->rule.whole_pixels,
        };
    }
    for (size_t at = 0; at < objects.count;) {
        struct object_range *cell =
            cell_of_object(thread, &objects.items[thread->indexed[at].object]);
        cell->begin--;
        if (cell->count > SCANNED_CELL_LIMIT) {
            order_cell(&thread->indexed[at], cell->count);
        }
        at += cell->count;
    }
}

/* Narrows a long cell to the objects that can reach between the box's left and right edges. */
static struct object_range narrow_cell(const struct overlap_thread *thread,
                                       struct object_range cell, struct corners box)
{
    struct error stopped;
    if (!context_may_continue(thread->context, &stopped)) {
        return (struct object_range){0};
    }
    uint32_t begin = cell.begin, end = cell.begin + cell.count;
    for (uint32_t above = end; begin < above;) {
        uint32_t middle = begin + (above - begin) / 2;
        bool falls_short = thread->indexed[middle].reach <= box.left;
        begin = falls_short ? middle + 1 : begin;
        above = falls_short ? above : middle;
    }
    for (uint32_t below = begin; below < end;) {
        uint32_t middle = below + (end - below) / 2;
        bool starts_within = thread->indexed[middle].corners.left < box.right;
        below = starts_within ? middle + 1 : below;
        end = starts_within ? end : middle;
    }
    return (struct object_range){begin, end - begin};
}

static inline size_t gather_candidates(const struct overlap_thread *thread,
                                       const struct box *detection)
{
    const struct overlap_rule *rule = &thread->rule;
    struct object_range cell =
        thread->cells[rule->map ? rule->map->class_of_label[detection->label] : 0];
    if (cell.count == 0) {
        return 0;
    }
    struct corners corners = corners_under(rule, detection);
    double area = area_under(rule, detection);
    if (cell.count > SCANNED_CELL_LIMIT) {
        cell = narrow_cell(thread, cell, corners);
    }
    size_t count = 0;
    for (size_t i = cell.begin; i < cell.begin + cell.count; i++) {
        const struct indexed_object *object = &thread->indexed[i];
        double shared = overlap_area(corners, object->corners);
        double iou = shared / (object->crowd ? area : area + object->area - shared);
        thread->overlaps.candidates[count] = (struct object_overlap){iou, object->object};
        count += iou >= rule->least_iou; /* false for the 0 / 0 of boxes without area */
    }
    return count;
}

static int best_first(const void *a, const void *b)
{
    const struct object_overlap *one = a, *other = b;
    if (one->iou != other->iou) {
        return one->iou > other->iou ? -1 : 1;
    }
    return one->object > other->object ? -1 : 1;
}

size_t overlaps_of_detection(struct overlap_index *overlaps, const struct box *detection)
{
    size_t count = gather_candidates((const struct overlap_thread *)overlaps, detection);
    if (count > 1) {
        qsort(overlaps->candidates, count, sizeof *overlaps->candidates, best_first);
    }
    return count;
}

static int most_confident_first(const void *a, const void *b)
{
    const struct scored_detection *one = a, *other = b;
    if (one->score != other->score) {
        return one->score > other->score ? -1 : 1;
    }
    return one->detection < other->detection ? -1 : 1;
}

size_t overlaps_rank_detections(struct overlap_index *overlaps)
{
    struct scored_detection *ranked = overlaps->ranked;
    size_t count = 0;
    for (uint32_t i = 0; i < overlaps->detections.count; i++) {
        const struct box *detection = &overlaps->detections.items[i];
        ranked[count] = (struct scored_detection){detection->score, i};
        count += gather_candidates((const struct overlap_thread *)overlaps, detection) > 0;
    }
    for (size_t i = 1; i < count; i++) {
        if (ranked[i].score > ranked[i - 1].score) {
            qsort(ranked, count, sizeof *ranked, most_confident_first);
            break;
        }
    }
    return count;
}

struct overlap_search {
    const struct boxes *boxes;
    struct overlap_thread *threads;
    void (*visit)(void *data, struct overlap_index *overlaps);
    void *data;
};

static bool search_images(void *data, struct index_range range, size_t thread_index,
                          struct error *error)
{
    const struct overlap_search *search = data;
    const struct boxes *boxes = search->boxes;
    struct overlap_thread *thread = &search->threads[thread_index];
    struct overlap_index *overlaps = &thread->overlaps;
    for (size_t image = range.first; image < range.end; image++) {
        overlaps->image = image;
        overlaps->objects = boxes->objects[image];
        overlaps->detections = boxes->detections[image];
        memset(overlaps->taken_flags, 0, overlaps->objects.count * sizeof *overlaps->taken_flags);
        index_objects(thread);
        search->visit(search->data, overlaps);
        for (size_t i = 0; i < overlaps->objects.count; i++) {
            *cell_of_object(thread, &overlaps->objects.items[i]) = (struct object_range){0};
        }
    }
    return context_may_continue(thread->context, error);
}

static size_t longest_list(const struct box_list *lists, size_t count)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        longest = MAX(lists[i].count, longest);
    }
    return longest;
}

static struct overlap_thread *make_threads(const struct context *context, const struct boxes *boxes,
                                           struct overlap_rule rule)
{
    size_t objects = longest_list(boxes->objects, boxes->image_count);
    size_t detections = longest_list(boxes->detections, boxes->image_count);
    struct overlap_thread *threads =
        ARENA_NEW(context->arena, struct overlap_thread, context_thread_count(context));
    for (size_t i = 0; threads && i < context_thread_count(context); i++) {
        struct overlap_thread *thread = &threads[i];
        *thread = (struct overlap_thread){
            .overlaps.taken_flags = ARENA_NEW(context->arena, uint64_t, objects),
            .overlaps.candidates = ARENA_NEW(context->arena, struct object_overlap, objects),
            .overlaps.ranked = ARENA_NEW(context->arena, struct scored_detection, detections),
            .context = context,
            .rule = rule,
            .indexed = ARENA_NEW(context->arena, struct indexed_object, objects),
            .cells = ARENA_NEW(context->arena, struct object_range, rule.map ? rule.map->count : 1),
        };
        if (!thread->overlaps.taken_flags || !thread->overlaps.candidates ||
            !thread->overlaps.ranked || !thread->indexed || !thread->cells) {
            return NULL;
        }
    }
    return threads;
}

bool overlaps_each_image(const struct context *context, const struct boxes *boxes,
                         struct overlap_rule rule,
                         void (*visit)(void *data, struct overlap_index *overlaps), void *data,
                         struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    struct overlap_search search = {boxes, make_threads(&scratch, boxes, rule), visit, data};
    bool searched = search.threads
                        ? parallel_for_ranges(context, boxes->image_count, IMAGES_PER_TASK,
                                              search_images, &search, error)
                        : FAIL_MEMORY(error);
    arena_destroy(scratch.arena);
    return searched;
}
