#include "core/metrics/object_detection/finder.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    IMAGES_PER_TASK = 32,
    SCANNED_CELL_LIMIT = 16 /* objects in a cell, up to which a scan beats a search */
};

struct placed_object {
    struct corners corners;
    double area;
    double reach; /* the greatest right edge in its cell, up to here */
    uint32_t object;
    bool crowd;
};

/* The image's objects of one class. */
struct cell {
    uint32_t begin, count;
};

struct thread {
    struct finder finder; /* first, so that a finder leads to its thread */
    const struct context *context;
    struct overlap_rule rule;
    struct placed_object *placed;
    struct cell *cells; /* by class; all empty between images */
    char apart[128];    /* from the next thread's cache lines */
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

static struct cell *cell_of_object(const struct thread *thread, const struct box *object)
{
    return &thread->cells[thread->rule.map ? object->label : 0];
}

static int by_left_edge(const void *a, const void *b)
{
    double left = ((const struct placed_object *)a)->corners.left;
    double other = ((const struct placed_object *)b)->corners.left;
    return (left > other) - (left < other);
}

static void order_cell(struct placed_object *placed, size_t count)
{
    qsort(placed, count, sizeof *placed, by_left_edge);
    double reach = placed[0].corners.right;
    for (size_t i = 0; i < count; i++) {
        reach = MAX(placed[i].corners.right, reach);
        placed[i].reach = reach;
    }
}

/* Each cell is filled from its end, so `begin` is right once all its objects are in. Meanwhile it
 * is one too high, to tell a cell that has room from one that has none yet. */
static void place_objects(struct thread *thread)
{
    struct box_list objects = thread->finder.objects;
    for (size_t i = 0; i < objects.count; i++) {
        cell_of_object(thread, &objects.items[i])->count++;
    }
    uint32_t used = 0;
    for (uint32_t i = 0; i < objects.count; i++) {
        const struct box *object = &objects.items[i];
        struct cell *cell = cell_of_object(thread, object);
        if (cell->begin == 0) {
            used += cell->count;
            cell->begin = used + 1;
        }
        thread->placed[--cell->begin - 1] = (struct placed_object){
            .corners = corners_under(&thread->rule, object),
            .area = area_under(&thread->rule, object),
            .object = i,
            .crowd = object->crowd && !thread->rule.whole_pixels,
        };
    }
    for (size_t at = 0; at < objects.count;) {
        struct cell *cell = cell_of_object(thread, &objects.items[thread->placed[at].object]);
        cell->begin--;
        if (cell->count > SCANNED_CELL_LIMIT) {
            order_cell(&thread->placed[at], cell->count);
        }
        at += cell->count;
    }
}

/* Narrows a long cell to the objects that can reach between the box's left and right edges. */
static struct cell narrow_cell(const struct thread *thread, struct cell cell, struct corners box)
{
    struct error stopped;
    if (!context_may_continue(thread->context, &stopped)) {
        return (struct cell){0};
    }
    uint32_t begin = cell.begin, end = cell.begin + cell.count;
    for (uint32_t above = end; begin < above;) {
        uint32_t middle = begin + (above - begin) / 2;
        bool falls_short = thread->placed[middle].reach <= box.left;
        begin = falls_short ? middle + 1 : begin;
        above = falls_short ? above : middle;
    }
    for (uint32_t below = begin; below < end;) {
        uint32_t middle = below + (end - below) / 2;
        bool starts_within = thread->placed[middle].corners.left < box.right;
        below = starts_within ? middle + 1 : below;
        end = starts_within ? end : middle;
    }
    return (struct cell){begin, end - begin};
}

static inline size_t gather_candidates(const struct thread *thread, const struct box *detection)
{
    const struct overlap_rule *rule = &thread->rule;
    struct cell cell = thread->cells[rule->map ? rule->map->class_of_label[detection->label] : 0];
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
        const struct placed_object *object = &thread->placed[i];
        double shared = overlap_area(corners, object->corners);
        double iou = shared / (object->crowd ? area : area + object->area - shared);
        thread->finder.candidates[count] = (struct candidate){iou, object->object};
        count += iou >= rule->least_iou; /* false for the 0 / 0 of boxes without area */
    }
    return count;
}

static int best_first(const void *a, const void *b)
{
    const struct candidate *one = a, *other = b;
    if (one->iou != other->iou) {
        return one->iou > other->iou ? -1 : 1;
    }
    return one->object > other->object ? -1 : 1;
}

size_t finder_candidates(struct finder *finder, const struct box *detection)
{
    size_t count = gather_candidates((const struct thread *)finder, detection);
    if (count > 1) {
        qsort(finder->candidates, count, sizeof *finder->candidates, best_first);
    }
    return count;
}

static int most_confident_first(const void *a, const void *b)
{
    const struct contender *one = a, *other = b;
    if (one->score != other->score) {
        return one->score > other->score ? -1 : 1;
    }
    return one->detection < other->detection ? -1 : 1;
}

size_t finder_contenders(struct finder *finder)
{
    struct contender *contenders = finder->contenders;
    size_t count = 0;
    for (uint32_t i = 0; i < finder->detections.count; i++) {
        const struct box *detection = &finder->detections.items[i];
        contenders[count] = (struct contender){detection->score, i};
        count += gather_candidates((const struct thread *)finder, detection) > 0;
    }
    for (size_t i = 1; i < count; i++) {
        if (contenders[i].score > contenders[i - 1].score) {
            qsort(contenders, count, sizeof *contenders, most_confident_first);
            break;
        }
    }
    return count;
}

struct search {
    const struct boxes *boxes;
    struct thread *threads;
    void (*visit)(void *data, struct finder *finder);
    void *data;
};

static bool search_images(void *data, struct index_range range, size_t thread_index,
                          struct error *error)
{
    const struct search *search = data;
    const struct boxes *boxes = search->boxes;
    struct thread *thread = &search->threads[thread_index];
    struct finder *finder = &thread->finder;
    for (size_t image = range.first; image < range.end; image++) {
        finder->image = image;
        finder->objects = boxes->objects[image];
        finder->detections = boxes->detections[image];
        memset(finder->marks, 0, finder->objects.count * sizeof *finder->marks);
        place_objects(thread);
        search->visit(search->data, finder);
        for (size_t i = 0; i < finder->objects.count; i++) {
            *cell_of_object(thread, &finder->objects.items[i]) = (struct cell){0};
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

static struct thread *make_threads(const struct context *context, const struct boxes *boxes,
                                   struct overlap_rule rule)
{
    size_t objects = longest_list(boxes->objects, boxes->image_count);
    size_t detections = longest_list(boxes->detections, boxes->image_count);
    struct thread *threads =
        ARENA_NEW(context->arena, struct thread, context_thread_count(context));
    for (size_t i = 0; threads && i < context_thread_count(context); i++) {
        struct thread *thread = &threads[i];
        *thread = (struct thread){
            .finder.marks = ARENA_NEW(context->arena, uint64_t, objects),
            .finder.candidates = ARENA_NEW(context->arena, struct candidate, objects),
            .finder.contenders = ARENA_NEW(context->arena, struct contender, detections),
            .context = context,
            .rule = rule,
            .placed = ARENA_NEW(context->arena, struct placed_object, objects),
            .cells = ARENA_NEW(context->arena, struct cell, rule.map ? rule.map->count : 1),
        };
        if (!thread->finder.marks || !thread->finder.candidates || !thread->finder.contenders ||
            !thread->placed || !thread->cells) {
            return NULL;
        }
    }
    return threads;
}

bool finder_each_image(const struct context *context, const struct boxes *boxes,
                       struct overlap_rule rule, void (*visit)(void *data, struct finder *finder),
                       void *data, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    struct search search = {boxes, make_threads(&scratch, boxes, rule), visit, data};
    bool searched = search.threads
                        ? parallel_for_ranges(context, boxes->image_count, IMAGES_PER_TASK,
                                              search_images, &search, error)
                        : FAIL_MEMORY(error);
    arena_destroy(scratch.arena);
    return searched;
}
