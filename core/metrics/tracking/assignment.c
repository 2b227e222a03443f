/* Rows join one at a time, and the matching of those that have joined is always the best. Every
 * column has a price, 0 while it is free, such that each row holds the edge with the largest score
 * less price, or none if that is negative. A new row starts a chain of displacements, which ends at
 * a free column or with a row dropping out; Dijkstra's search finds the chain that gains most. */
#include "core/metrics/tracking/assignment.h"

#include <sys/param.h>

#define NO_COLUMN UINT32_MAX
#define SETTLED UINT32_MAX

struct column {
    double price;
    uint32_t held; /* the index of its matched edge plus 1; 0 while it is free */

    /* The best chain found so far that takes this column. */
    uint32_t heap_place; /* from 1; 0 before it is reached, SETTLED after it has left the heap */
    double gain;
    uint32_t by_edge;
    uint32_t vacated; /* the column which that edge's row gives up; NO_COLUMN for the new row */
};

struct assigner {
    const struct context *context;
    struct column *columns;
    uint32_t *taken; /* the columns that are not free */
    size_t taken_count;

    const struct edge *edges;
    size_t edge_count;

    /* Of the current search. */
    uint32_t *heap; /* from index 1, with the largest gain on top */
    uint32_t heap_count;
    uint32_t *settled;
    size_t settled_count;
    double best_gain;
    uint32_t best_end; /* NO_COLUMN: the new row does best to stay unmatched */
};

struct assigner *assigner_create(const struct context *context, size_t column_count)
{
    struct assigner *assigner = ARENA_NEW(context->arena, struct assigner, 1);
    if (!assigner) {
        return NULL;
    }
    assigner->context = context;
    assigner->columns = ARENA_NEW(context->arena, struct column, column_count);
    assigner->taken = ARENA_NEW(context->arena, uint32_t, column_count);
    assigner->heap = ARENA_NEW(context->arena, uint32_t, column_count + 1);
    assigner->settled = ARENA_NEW(context->arena, uint32_t, column_count);
    return assigner->columns && assigner->taken && assigner->heap && assigner->settled ? assigner
                                                                                       : NULL;
}

static double heap_gain(const struct assigner *assigner, uint32_t place)
{
    return assigner->columns[assigner->heap[place]].gain;
}

static void heap_put(struct assigner *assigner, uint32_t place, uint32_t column)
{
    assigner->heap[place] = column;
    assigner->columns[column].heap_place = place;
}

/* Adds the column, or moves it up after its gain has risen. */
static void heap_raise(struct assigner *assigner, uint32_t column)
{
    const struct column *rising = &assigner->columns[column];
    uint32_t place = rising->heap_place ? rising->heap_place : ++assigner->heap_count;
    for (; place > 1 && heap_gain(assigner, place / 2) < rising->gain; place /= 2) {
        heap_put(assigner, place, assigner->heap[place / 2]);
    }
    heap_put(assigner, place, column);
}

static uint32_t heap_pop(struct assigner *assigner)
{
    uint32_t top = assigner->heap[1];
    uint32_t last = assigner->heap[assigner->heap_count--];
    uint32_t place = 1;
    while (place <= assigner->heap_count / 2) {
        uint32_t child = 2 * place;
        child += child < assigner->heap_count &&
                 heap_gain(assigner, child + 1) > heap_gain(assigner, child);
        if (heap_gain(assigner, child) <= assigner->columns[last].gain) {
            break;
        }
        heap_put(assigner, place, assigner->heap[child]);
        place = child;
    }
    heap_put(assigner, place, last);
    assigner->columns[top].heap_place = SETTLED;
    return top;
}

/* Extends a chain that has gained `gain` so far by each edge of the row that has edge `member`. */
static void try_row(struct assigner *assigner, size_t member, double gain, uint32_t vacated)
{
    const struct edge *edges = assigner->edges;
    uint32_t row = edges[member].row;
    while (member > 0 && edges[member - 1].row == row) {
        member--;
    }
    for (; member < assigner->edge_count && edges[member].row == row; member++) {
        struct column *column = &assigner->columns[edges[member].column];
        double extended = gain + (edges[member].score - column->price);
        if (extended <= assigner->best_gain || column->heap_place == SETTLED ||
            (column->heap_place && extended <= column->gain)) {
            continue;
        }
        column->gain = extended;
        column->by_edge = (uint32_t)member;
        column->vacated = vacated;
        if (column->held) {
            heap_raise(assigner, edges[member].column);
        } else {
            assigner->best_gain = extended;
            assigner->best_end = edges[member].column;
        }
    }
}

static void find_best_chain(struct assigner *assigner, size_t first_edge)
{
    assigner->best_gain = 0;
    assigner->best_end = NO_COLUMN;
    try_row(assigner, first_edge, 0, NO_COLUMN);
    while (assigner->heap_count > 0 && heap_gain(assigner, 1) > assigner->best_gain) {
        uint32_t wanted = heap_pop(assigner);
        assigner->settled[assigner->settled_count++] = wanted;
        const struct column *column = &assigner->columns[wanted];
        double gain_if_dropped =
            column->gain - (assigner->edges[column->held - 1].score - column->price);
        bool wins_tie = gain_if_dropped == 0 && assigner->best_end == NO_COLUMN &&
                        assigner->edges[first_edge].row < assigner->edges[column->held - 1].row;
        if (gain_if_dropped > assigner->best_gain || wins_tie) {
            assigner->best_gain = gain_if_dropped;
            assigner->best_end = wanted;
        }
        try_row(assigner, column->held - 1, gain_if_dropped, wanted);
    }
}

static void raise_prices(struct assigner *assigner)
{
    while (assigner->settled_count > 0) {
        struct column *column = &assigner->columns[assigner->settled[--assigner->settled_count]];
        column->price += column->gain - assigner->best_gain;
        column->heap_place = 0;
    }
    while (assigner->heap_count > 0) {
        assigner->columns[assigner->heap[assigner->heap_count--]].heap_place = 0;
    }
}

static void take_column(struct assigner *assigner, uint32_t column, size_t edge)
{
    if (!assigner->columns[column].held) {
        assigner->taken[assigner->taken_count++] = column;
    }
    assigner->columns[column].held = (uint32_t)edge + 1;
}

static bool displace(struct assigner *assigner, size_t first_edge, struct error *error)
{
    find_best_chain(assigner, first_edge);
    raise_prices(assigner);
    for (uint32_t at = assigner->best_end; at != NO_COLUMN; at = assigner->columns[at].vacated) {
        take_column(assigner, at, assigner->columns[at].by_edge);
    }
    return context_may_continue(assigner->context, error);
}

/* Frees every column, and reuses their list for the edges that they held. */
static struct assignment collect(struct assigner *assigner)
{
    for (size_t i = 0; i < assigner->taken_count; i++) {
        struct column *column = &assigner->columns[assigner->taken[i]];
        assigner->taken[i] = column->held - 1;
        column->held = 0;
        column->price = 0;
    }
    return (struct assignment){assigner->taken, assigner->taken_count};
}

bool assigner_solve(struct assigner *assigner, const struct edge *edges, size_t count,
                    struct assignment *assignment, struct error *error)
{
    assigner->edges = edges;
    assigner->edge_count = count;
    assigner->taken_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t best = first;
        double best_gain = 0;
        for (; end < count && edges[end].row == edges[first].row; end++) {
            double gain = edges[end].score - assigner->columns[edges[end].column].price;
            bool wins_tie = (gain == best_gain) & (edges[end].column < edges[best].column);
            best = ((gain > best_gain) | wins_tie) ? end : best;
            best_gain = MAX(gain, best_gain);
        }
        if (best_gain <= 0) {
            continue;
        }
        if (!assigner->columns[edges[best].column].held) {
            take_column(assigner, edges[best].column, best);
        } else if (!displace(assigner, first, error)) {
            return false;
        }
    }
    *assignment = collect(assigner);
    return true;
}
