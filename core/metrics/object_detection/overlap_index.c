#include "core/metrics/object_detection/overlap_index.h"

#include <stdlib.h>

#include "core/metrics/object_detection/box_tree.h"

enum {
    IMAGES_PER_TASK = 32,
    /* A detection's candidates are listed once if they are among this many boxes. Otherwise each
     * question about it is a search of its own. */
    LISTED_BOX_LIMIT = 8 * BOX_TREE_LEAF
};

/* The image's objects of one class, in `indexed`. */
struct object_range {
    uint32_t begin, count;
};

struct overlap_thread {
    struct overlap_index index; /* first, so that an index leads to its thread */
    const struct context *context;
    const struct boxes *boxes;
    struct overlap_rule rule;
    struct indexed_box *indexed;
    struct box_tree_node *nodes;
    struct object_range *ranges; /* by class; all empty between images */

    /* Of the selected detection. */
    const struct box *detection;
    struct indexed_box query;
    struct box_subtree tree;
    struct object_overlap *candidates;
    size_t candidate_count;
    size_t scanned;    /* objects; past the limit, the candidates are not all listed */
    char padding[128]; /* keeps the next thread off these cache lines */
};

static inline struct indexed_box index_box(const struct overlap_thread *thread,
                                           const struct box *box)
{
    struct indexed_box indexed = {box_corners(box), .area = box_area(box), .crowd = box->crowd};
    if (thread->rule.as_voc) {
        indexed.corners.right++;
        indexed.corners.bottom++;
        indexed.area = corners_area(indexed.corners);
        indexed.crowd = false;
    }
    return indexed;
}

static struct indexed_box index_object(const struct overlap_thread *thread,
                                       const struct box *object)
{
    const struct shape_kind *kind = thread->boxes->kind;
    if (!kind) {
        return index_box(thread, object);
    }
    const struct shape *shape = thread->boxes->object_shapes[object->shape];
    return (struct indexed_box){.corners = kind->reach
                                               ? kind->reach(shape, object, &thread->rule.settings)
                                               : shape->bounds};
}

static inline struct object_range *range_of_class(const struct overlap_thread *thread,
                                                  uint32_t class_index)
{
    return &thread->ranges[thread->rule.map ? class_index : 0];
}

static inline struct box_subtree tree_of(const struct overlap_thread *thread,
                                         struct object_range range)
{
    return (struct box_subtree){thread->nodes + range.begin / 2, 0, range.begin, range.count};
}

/* Each range is filled from its end, so `begin` is right once all its objects are in. Meanwhile it
 * is one too high, to tell a range that has room from one that has none yet. */
static void index_objects(struct overlap_thread *thread)
{
    struct box_list objects = thread->index.objects;
    for (size_t i = 0; i < objects.count; i++) {
        range_of_class(thread, objects.items[i].label)->count++;
    }
    uint32_t used = 0;
    for (uint32_t i = 0; i < objects.count; i++) {
        struct object_range *range = range_of_class(thread, objects.items[i].label);
        if (range->begin == 0) {
            used += range->count;
            range->begin = used + 1;
        }
        struct indexed_box *indexed = &thread->indexed[--range->begin - 1];
        *indexed = index_object(thread, &objects.items[i]);
        indexed->object = i;
    }
    for (size_t at = 0; at < objects.count;) {
        struct object_range *range =
            range_of_class(thread, objects.items[thread->indexed[at].object].label);
        range->begin--;
        if (range->count > BOX_TREE_LEAF) {
            box_tree_build(tree_of(thread, *range), thread->indexed, thread->index.flags);
        }
        at += range->count;
    }
}

/* NaN for two boxes without area. */
static inline double iou_with(const struct indexed_box *detection, const struct indexed_box *object)
{
    double shared = overlap_area(detection->corners, object->corners);
    return shared / (object->crowd ? detection->area : detection->area + object->area - shared);
}

static double shape_overlap(const struct overlap_thread *thread, const struct indexed_box *indexed)
{
    if (!corners_touch(thread->query.corners, indexed->corners)) {
        return 0;
    }
    struct box object = thread->index.objects.items[indexed->object];
    object.crowd &= !thread->rule.as_voc;
    return boxes_overlap(thread->boxes, thread->detection, &object, &thread->rule.settings);
}

static void list_candidates(struct overlap_thread *thread, struct box_subtree tree)
{
    bool has_shapes = thread->boxes->kind;
    double least = thread->rule.settings.least;
    if (tree.count <= BOX_TREE_LEAF) {
        size_t count = thread->candidate_count;
        for (uint32_t slot = tree.begin; slot < tree.begin + tree.count; slot++) {
            const struct indexed_box *object = &thread->indexed[slot];
            double iou =
                has_shapes ? shape_overlap(thread, object) : iou_with(&thread->query, object);
            thread->candidates[count] = (struct object_overlap){iou, object->object, slot};
            count += iou >= least;
        }
        thread->candidate_count = count;
        /* The tree bounds only the IoU of boxes, so a shape's candidates are always listed. */
        thread->scanned += has_shapes ? 0 : tree.count;
        return;
    }
    for (size_t i = 0; i < 2 && thread->scanned <= LISTED_BOX_LIMIT; i++) {
        struct box_subtree child = box_tree_child(tree, i);
        const struct box_tree_node *node = &child.nodes[child.node];
        if (corners_touch(thread->query.corners, node->outer) &&
            (has_shapes ||
             box_tree_bound(node, thread->query.corners, thread->query.area) >= least)) {
            list_candidates(thread, child);
        }
    }
}

static inline struct object_range range_of_detection(const struct overlap_thread *thread,
                                                     const struct box *detection)
{
    return thread
        ->ranges[thread->rule.map ? thread->rule.map->class_of_label[detection->label] : 0];
}

void overlaps_select(struct overlap_index *index, uint32_t detection)
{
    struct overlap_thread *thread = (struct overlap_thread *)index;
    const struct box *box = thread->detection = &index->detections.items[detection];
    thread->query = index_box(thread, box);
    if (thread->boxes->kind) {
        thread->query.corners = thread->boxes->detection_shapes[box->shape]->bounds;
    }
    thread->tree = tree_of(thread, range_of_detection(thread, box));
    thread->candidate_count = thread->scanned = 0;
    struct error stopped;
    bool is_slow = thread->tree.count > BOX_TREE_LEAF || thread->boxes->kind;
    if (!is_slow || context_may_continue(thread->context, &stopped)) {
        list_candidates(thread, thread->tree);
    }
}

struct best_search {
    const struct overlap_thread *thread;
    size_t word;
    uint64_t wanted;
    bool has_best;
    struct object_overlap best; /* until there is one, `iou` is the least that counts */
};

static inline bool beats_best(const struct best_search *search, double iou, uint32_t object)
{
    if (iou != search->best.iou) {
        return iou > search->best.iou;
    }
    return !search->has_best || (object < search->best.object) == search->thread->rule.first_on_tie;
}

static inline void offer(struct best_search *search, struct object_overlap overlap)
{
    if (search->thread->index.flags[overlap.object].words[search->word] & search->wanted &&
        beats_best(search, overlap.iou, overlap.object)) {
        search->best = overlap;
        search->has_best = true;
    }
}

/* Branch and bound, the more promising child first. */
static void search_tree(struct best_search *search, struct box_subtree tree)
{
    const struct overlap_thread *thread = search->thread;
    if (tree.count <= BOX_TREE_LEAF) {
        for (uint32_t slot = tree.begin; slot < tree.begin + tree.count; slot++) {
            const struct indexed_box *object = &thread->indexed[slot];
            offer(search,
                  (struct object_overlap){iou_with(&thread->query, object), object->object, slot});
        }
        return;
    }
    bool first_on_tie = thread->rule.first_on_tie;
    double bounds[2];
    uint32_t tie_winners[2];
    for (size_t i = 0; i < 2; i++) {
        const struct box_tree_node *node = &tree.nodes[box_tree_child(tree, i).node];
        bool is_wanted = node->flags.words[search->word] & search->wanted;
        bounds[i] = is_wanted ? box_tree_bound(node, thread->query.corners, thread->query.area) : 0;
        tie_winners[i] = first_on_tie ? node->first_object : node->last_object;
    }
    bool second = bounds[0] == bounds[1] ? (tie_winners[1] < tie_winners[0]) == first_on_tie
                                         : bounds[1] > bounds[0];
    for (size_t i = 0; i < 2; i++, second = !second) {
        if (beats_best(search, bounds[second], tie_winners[second])) {
            search_tree(search, box_tree_child(tree, second));
        }
    }
}

bool overlaps_best(struct overlap_index *index, size_t word, uint64_t wanted,
                   struct object_overlap *best)
{
    const struct overlap_thread *thread = (const struct overlap_thread *)index;
    struct best_search search = {thread, word, wanted, .best.iou = thread->rule.settings.least};
    if (thread->scanned > LISTED_BOX_LIMIT) {
        search_tree(&search, thread->tree);
    } else {
        for (size_t i = 0; i < thread->candidate_count; i++) {
            offer(&search, thread->candidates[i]);
        }
    }
    *best = search.best;
    return search.has_best;
}

void overlaps_clear_flags(struct overlap_index *index, struct object_overlap object, size_t word,
                          uint64_t bits)
{
    const struct overlap_thread *thread = (const struct overlap_thread *)index;
    index->flags[object.object].words[word] &= ~bits;
    /* A node's stale flags cost a search time, but not its result. So only searches update them. */
    if (thread->scanned > LISTED_BOX_LIMIT) {
        box_tree_update(thread->tree, thread->indexed, index->flags, object.slot);
    }
}

/* A quick test, which may say yes when the answer is no. */
static inline bool may_overlap(const struct overlap_thread *thread, const struct box *detection)
{
    struct object_range range = range_of_detection(thread, detection);
    if (range.count == 0 || range.count > BOX_TREE_LEAF || thread->boxes->kind) {
        return range.count > 0;
    }
    struct indexed_box query = index_box(thread, detection);
    bool found = false;
    for (size_t slot = range.begin; slot < range.begin + range.count; slot++) {
        found |= iou_with(&query, &thread->indexed[slot]) >= thread->rule.settings.least;
    }
    return found;
}

static int most_confident_first(const void *a, const void *b)
{
    const struct scored_detection *one = a, *other = b;
    if (one->score != other->score) {
        return one->score > other->score ? -1 : 1;
    }
    return one->detection < other->detection ? -1 : 1;
}

size_t overlaps_rank_detections(struct overlap_index *index)
{
    struct scored_detection *ranked = index->ranked;
    size_t count = 0;
    for (uint32_t i = 0; i < index->detections.count; i++) {
        const struct box *detection = &index->detections.items[i];
        ranked[count] = (struct scored_detection){detection->score, i};
        count += may_overlap((const struct overlap_thread *)index, detection);
    }
    for (size_t i = 1; i < count; i++) {
        if (ranked[i].score > ranked[i - 1].score) {
            qsort(ranked, count, sizeof *ranked, most_confident_first);
            break;
        }
    }
    return count;
}

static bool visit_images(void *data, struct index_range range, size_t thread_index,
                         struct error *error)
{
    struct overlap_thread *thread = (struct overlap_thread *)data + thread_index;
    struct overlap_index *index = &thread->index;
    for (size_t image = range.first; image < range.end; image++) {
        index->image = image;
        index->objects = thread->boxes->objects[image];
        index->detections = thread->boxes->detections[image];
        thread->rule.set_flags(thread->rule.data, index);
        index_objects(thread);
        thread->rule.visit(thread->rule.data, index);
        for (size_t i = 0; i < index->objects.count; i++) {
            *range_of_class(thread, index->objects.items[i].label) = (struct object_range){0};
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
    struct arena *arena = context->arena;
    size_t objects = longest_list(boxes->objects, boxes->image_count);
    size_t detections = longest_list(boxes->detections, boxes->image_count);
    struct overlap_thread *threads =
        ARENA_NEW(arena, struct overlap_thread, context_thread_count(context));
    for (size_t i = 0; threads && i < context_thread_count(context); i++) {
        struct overlap_thread *thread = &threads[i];
        *thread = (struct overlap_thread){
            .index.flags = ARENA_NEW(arena, struct object_flags, objects),
            .index.ranked = ARENA_NEW(arena, struct scored_detection, detections),
            .context = context,
            .boxes = boxes,
            .rule = rule,
            .indexed = ARENA_NEW(arena, struct indexed_box, objects),
            .nodes = ARENA_NEW(arena, struct box_tree_node, objects / 2),
            .ranges = ARENA_NEW(arena, struct object_range, rule.map ? rule.map->count : 1),
            .candidates = ARENA_NEW(arena, struct object_overlap, objects),
        };
        if (!thread->index.flags || !thread->index.ranked || !thread->indexed || !thread->nodes ||
            !thread->ranges || !thread->candidates) {
            return NULL;
        }
    }
    return threads;
}

bool overlaps_each_image(const struct context *context, const struct boxes *boxes,
                         struct overlap_rule rule, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    /* Each thread's buffers fit the largest image, so a few images get only one set. */
    scratch.executor = boxes->image_count > IMAGES_PER_TASK ? scratch.executor : NULL;
    struct overlap_thread *threads = make_threads(&scratch, boxes, rule);
    bool visited = threads ? parallel_for_ranges(&scratch, boxes->image_count, IMAGES_PER_TASK,
                                                 visit_images, threads, error)
                           : FAIL_MEMORY(error);
    arena_destroy(scratch.arena);
    return visited;
}
