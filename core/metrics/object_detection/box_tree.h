/* A k-d tree over the corners of boxes. Each node bounds the IoU that a box can have with any of
 * the boxes beneath it. The tree is implicit: a node covers a range of an array, and its two
 * children cover the halves. */
#pragma once

#include "core/metrics/object_detection/overlap_index.h"

enum {
    BOX_TREE_LEAF = 16 /* boxes, up to which a scan beats a search */
};

struct indexed_box {
    struct corners corners;
    double area;
    uint32_t object; /* its place in the image's list */
    bool crowd;      /* its IoU is the share of the other box that it covers */
};

struct box_tree_node {
    struct corners outer; /* around all the boxes */
    struct corners inner; /* within all of them; inside out if they share nothing */
    double least_area;    /* of those that are not crowds */
    bool has_crowd;
    uint32_t first_object, last_object;
    struct object_flags flags; /* of any of them */
};

/* The root covers more than a leaf's boxes, and needs fewer than half as many nodes. */
struct box_subtree {
    struct box_tree_node *nodes; /* of the whole tree */
    uint32_t node;
    uint32_t begin, count; /* in the array of boxes */
};

static inline struct box_subtree box_tree_child(struct box_subtree tree, bool second)
{
    uint32_t half = tree.count / 2;
    return (struct box_subtree){tree.nodes, 2 * tree.node + 1 + second, tree.begin + second * half,
                                second ? tree.count - half : half};
}

/* Reorders the boxes. `flags` is indexed by their `object`. */
void box_tree_build(struct box_subtree tree, struct indexed_box *boxes,
                    const struct object_flags *flags);

/* Brings the nodes above one box up to date with its flags. */
void box_tree_update(struct box_subtree tree, const struct indexed_box *boxes,
                     const struct object_flags *flags, uint32_t slot);

/* No box of the node has a greater IoU with this one. */
double box_tree_bound(const struct box_tree_node *node, struct corners box, double area);
