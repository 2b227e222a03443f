/* Scored pairs of a true and a predicted box or track. */
#pragma once

#include <stdint.h>

#include "core/base/arena.h"

struct edge {
    uint32_t row;
    uint32_t column;
    double score;
};

/* Reused from frame to frame. It starts zeroed. */
struct edge_list {
    struct edge *edges;
    size_t count;
    size_t capacity;
};

/* Makes the list a copy of the edges whose score is at least `least`. False when memory is short.
 */
bool edge_list_select(struct arena *arena, struct edge_list *list, const struct edge *edges,
                      size_t count, double least);
