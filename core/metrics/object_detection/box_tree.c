#include "core/metrics/object_detection/box_tree.h"

#include "core/base/random.h"

enum {
    AXIS_COUNT = 4
};

static inline double coordinate(const struct corners *corners, size_t axis)
{
    static const size_t offsets[AXIS_COUNT] = {
        offsetof(struct corners, left), offsetof(struct corners, top),
        offsetof(struct corners, right), offsetof(struct corners, bottom)};
    double value;
    memcpy(&value, (const char *)corners + offsets[axis], sizeof value);
    return value;
}

/* Equal boxes go by their place in the file, so that a search can skip the losers of a tie. */
static inline bool is_before(const struct indexed_box *a, const struct indexed_box *b, size_t axis)
{
    double one = coordinate(&a->corners, axis), other = coordinate(&b->corners, axis);
    return (one < other) | ((one == other) & (a->object < b->object));
}

static inline void swap_boxes(struct indexed_box *a, struct indexed_box *b)
{
    struct indexed_box moved = *a;
    *a = *b;
    *b = moved;
}

/* Quickselect: moves the lower half along the axis to the front. */
static void split_at_median(struct indexed_box *boxes, uint32_t count, size_t axis)
{
    struct random random = {count};
    for (uint32_t begin = 0, end = count; end - begin > 1;) {
        swap_boxes(&boxes[begin + random_below(&random, end - begin)], &boxes[end - 1]);
        uint32_t below = begin;
        for (uint32_t i = begin; i < end - 1; i++) {
            bool is_below = is_before(&boxes[i], &boxes[end - 1], axis);
            swap_boxes(&boxes[i], &boxes[below]);
            below += is_below;
        }
        swap_boxes(&boxes[below], &boxes[end - 1]);
        begin = below <= count / 2 ? below + 1 : begin;
        end = below >= count / 2 ? MAX(below, begin) : end;
    }
}

static struct object_flags flags_of(struct box_subtree tree, const struct indexed_box *boxes,
                                    const struct object_flags *flags)
{
    struct object_flags all = {0};
    bool is_leaf = tree.count <= BOX_TREE_LEAF;
    for (uint32_t i = 0; i < (is_leaf ? tree.count : 2); i++) {
        const struct object_flags *part = is_leaf ? &flags[boxes[tree.begin + i].object]
                                                  : &tree.nodes[box_tree_child(tree, i).node].flags;
        all.words[0] |= part->words[0];
        all.words[1] |= part->words[1];
    }
    return all;
}

static struct box_tree_node summarise(const struct indexed_box *boxes, size_t count)
{
    struct box_tree_node node = {.outer = boxes->corners,
                                 .inner = boxes->corners,
                                 .least_area = INFINITY,
                                 .first_object = UINT32_MAX};
    for (const struct indexed_box *box = boxes; box < boxes + count; box++) {
        node.outer = corners_union(node.outer, box->corners);
        node.inner = (struct corners){
            MAX(node.inner.left, box->corners.left), MAX(node.inner.top, box->corners.top),
            MIN(node.inner.right, box->corners.right), MIN(node.inner.bottom, box->corners.bottom)};
        node.least_area = box->crowd ? node.least_area : MIN(node.least_area, box->area);
        node.has_crowd |= box->crowd;
        node.first_object = MIN(node.first_object, box->object);
        node.last_object = MAX(node.last_object, box->object);
    }
    return node;
}

/* The coordinate in which the boxes differ most. */
static size_t widest_axis(const struct box_tree_node *node)
{
    size_t widest = 0;
    double widest_spread = 0;
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        double spread = fabs(coordinate(&node->outer, axis) - coordinate(&node->inner, axis));
        widest = spread > widest_spread ? axis : widest;
        widest_spread = MAX(widest_spread, spread);
    }
    return widest;
}

void box_tree_build(struct box_subtree tree, struct indexed_box *boxes,
                    const struct object_flags *flags)
{
    struct box_tree_node *node = &tree.nodes[tree.node];
    *node = summarise(boxes + tree.begin, tree.count);
    if (tree.count > BOX_TREE_LEAF) {
        split_at_median(boxes + tree.begin, tree.count, widest_axis(node));
        box_tree_build(box_tree_child(tree, false), boxes, flags);
        box_tree_build(box_tree_child(tree, true), boxes, flags);
    }
    node->flags = flags_of(tree, boxes, flags);
}

void box_tree_update(struct box_subtree tree, const struct indexed_box *boxes,
                     const struct object_flags *flags, uint32_t slot)
{
    if (tree.count > BOX_TREE_LEAF) {
        box_tree_update(box_tree_child(tree, slot >= box_tree_child(tree, true).begin), boxes,
                        flags, slot);
    }
    tree.nodes[tree.node].flags = flags_of(tree, boxes, flags);
}

double box_tree_bound(const struct box_tree_node *node, struct corners box, double area)
{
    double shared = overlap_area(box, node->outer);
    if (!(shared > 0)) {
        return 0;
    }
    /* The IoU formula is monotonic in these arguments, even with rounding. So for a stack of equal
     * boxes the bound is exactly their IoU. */
    double least_union = area + node->least_area - shared;
    if (node->has_crowd) {
        return shared / MAX(0, MIN(least_union, area));
    }
    /* Each union also holds the part of the inner box that lies outside this one. */
    const double rounding = 1e-9;
    double inner = overlap_area(node->inner, node->inner);
    double outside = inner * (1 - rounding) - overlap_area(box, node->inner);
    return shared / MAX(least_union, area * (1 - rounding) + MAX(0, outside));
}
