#include "core/metrics/tracking/edges.h"

bool edge_list_select(struct arena *arena, struct edge_list *list, const struct edge *edges,
                      size_t count, double least)
{
    if (!arena_grow(arena, &list->edges, &list->capacity, count, sizeof *edges)) {
        return false;
    }
    struct edge *selected = list->edges;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        selected[kept] = edges[i]; /* stored regardless, as a branch could not be predicted */
        kept += edges[i].score >= least;
    }
    list->count = kept;
    return true;
}
