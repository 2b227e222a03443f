/* Rows are added one at a time, and the matching of the rows so far is always the best one. Every
 * column has a price, which is 0 while it is free. Each row holds the edge with the largest score
 * minus price, or none if that is negative. A new row may take a column from another row, which
 * takes one from a third, and so on until a free column is reached or a row drops out. Dijkstra's
 * search finds the chain that gains most. */
#include "core/metrics/tracking/assignment.h"

#include <sys/param.h>

#define NO_COLUMN UINT32_MAX
#define SETTLED UINT32_MAX

struct solver_column {
    double price;
    uint32_t held; /* the index of its matched edge plus 1; 0 while it is free */

    /* The best chain found so far that takes this column. */
    uint32_t heap_place; /* from 1; 0 before it is reached, SETTLED after it has left the heap */
    double gain;
    uint32_t by_edge;
    uint32_t vacated; /* the column which that edge's row gives up; NO_COLUMN for the new row */
};

struct assignment_solver {
    const struct context *context;
    struct solver_column *columns;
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

struct assignment_solver *assignment_solver_create(const struct context *context,
                                                   size_t column_count)
{
    struct assignment_solver *solver = ARENA_NEW(context->arena, struct assignment_solver, 1);
    if (!solver) {
        return NULL;
    }
    solver->context = context;
    solver->columns = ARENA_NEW(context->arena, struct solver_column, column_count);
    solver->taken = ARENA_NEW(context->arena, uint32_t, column_count);
    solver->heap = ARENA_NEW(context->arena, uint32_t, column_count + 1);
    solver->settled = ARENA_NEW(context->arena, uint32_t, column_count);
    return solver->columns && solver->taken && solver->heap && solver->settled ? solver : NULL;
}

static double heap_gain(const struct assignment_solver *solver, uint32_t place)
{
    return solver->columns[solver->heap[place]].gain;
}

static void heap_put(struct assignment_solver *solver, uint32_t place, uint32_t column)
{
    solver->heap[place] = column;
    solver->columns[column].heap_place = place;
}

/* Adds the column, or moves it up after its gain has risen. */
static void heap_raise(struct assignment_solver *solver, uint32_t column)
{
    const struct solver_column *rising = &solver->columns[column];
    uint32_t place = rising->heap_place ? rising->heap_place : ++solver->heap_count;
    for (; place > 1 && heap_gain(solver, place / 2) < rising->gain; place /= 2) {
        heap_put(solver, place, solver->heap[place / 2]);
    }
    heap_put(solver, place, column);
}

static uint32_t heap_pop(struct assignment_solver *solver)
{
    uint32_t top = solver->heap[1];
    uint32_t last = solver->heap[solver->heap_count--];
    uint32_t place = 1;
    while (place <= solver->heap_count / 2) {
        uint32_t child = 2 * place;
        child +=
            child < solver->heap_count && heap_gain(solver, child + 1) > heap_gain(solver, child);
        if (heap_gain(solver, child) <= solver->columns[last].gain) {
            break;
        }
        heap_put(solver, place, solver->heap[child]);
        place = child;
    }
    heap_put(solver, place, last);
    solver->columns[top].heap_place = SETTLED;
    return top;
}

/* Extends a chain that has gained `gain` so far by each edge of the row that has edge `member`. */
static void try_row(struct assignment_solver *solver, size_t member, double gain, uint32_t vacated)
{
    const struct edge *edges = solver->edges;
    uint32_t row = edges[member].row;
    while (member > 0 && edges[member - 1].row == row) {
        member--;
    }
    for (; member < solver->edge_count && edges[member].row == row; member++) {
        struct solver_column *column = &solver->columns[edges[member].column];
        double extended = gain + (edges[member].score - column->price);
        if (extended <= solver->best_gain || column->heap_place == SETTLED ||
            (column->heap_place && extended <= column->gain)) {
            continue;
        }
        column->gain = extended;
        column->by_edge = (uint32_t)member;
        column->vacated = vacated;
        if (column->held) {
            heap_raise(solver, edges[member].column);
        } else {
            solver->best_gain = extended;
            solver->best_end = edges[member].column;
        }
    }
}

static void find_best_chain(struct assignment_solver *solver, size_t first_edge)
{
    solver->best_gain = 0;
    solver->best_end = NO_COLUMN;
    try_row(solver, first_edge, 0, NO_COLUMN);
    while (solver->heap_count > 0 && heap_gain(solver, 1) > solver->best_gain) {
        uint32_t wanted = heap_pop(solver);
        solver->settled[solver->settled_count++] = wanted;
        const struct solver_column *column = &solver->columns[wanted];
        double gain_if_dropped =
            column->gain - (solver->edges[column->held - 1].score - column->price);
        bool wins_tie = gain_if_dropped == 0 && solver->best_end == NO_COLUMN &&
                        solver->edges[first_edge].row < solver->edges[column->held - 1].row;
        if (gain_if_dropped > solver->best_gain || wins_tie) {
            solver->best_gain = gain_if_dropped;
            solver->best_end = wanted;
        }
        try_row(solver, column->held - 1, gain_if_dropped, wanted);
    }
}

static void raise_prices(struct assignment_solver *solver)
{
    while (solver->settled_count > 0) {
        struct solver_column *column = &solver->columns[solver->settled[--solver->settled_count]];
        column->price += column->gain - solver->best_gain;
        column->heap_place = 0;
    }
    while (solver->heap_count > 0) {
        solver->columns[solver->heap[solver->heap_count--]].heap_place = 0;
    }
}

static void take_column(struct assignment_solver *solver, uint32_t column, size_t edge)
{
    if (!solver->columns[column].held) {
        solver->taken[solver->taken_count++] = column;
    }
    solver->columns[column].held = (uint32_t)edge + 1;
}

static bool displace(struct assignment_solver *solver, size_t first_edge, struct error *error)
{
    find_best_chain(solver, first_edge);
    raise_prices(solver);
    for (uint32_t at = solver->best_end; at != NO_COLUMN; at = solver->columns[at].vacated) {
        take_column(solver, at, solver->columns[at].by_edge);
    }
    return context_may_continue(solver->context, error);
}

/* Frees every column, and reuses their list for the edges that they held. */
static struct assignment collect(struct assignment_solver *solver)
{
    for (size_t i = 0; i < solver->taken_count; i++) {
        struct solver_column *column = &solver->columns[solver->taken[i]];
        solver->taken[i] = column->held - 1;
        column->held = 0;
        column->price = 0;
    }
    return (struct assignment){solver->taken, solver->taken_count};
}

bool assignment_solve(struct assignment_solver *solver, const struct edge *edges, size_t count,
                      struct assignment *assignment, struct error *error)
{
    solver->edges = edges;
    solver->edge_count = count;
    solver->taken_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t best = first;
        double best_gain = 0;
        for (; end < count && edges[end].row == edges[first].row; end++) {
            double gain = edges[end].score - solver->columns[edges[end].column].price;
            bool wins_tie = (gain == best_gain) & (edges[end].column < edges[best].column);
            best = ((gain > best_gain) | wins_tie) ? end : best;
            best_gain = MAX(gain, best_gain);
        }
        if (best_gain <= 0) {
            continue;
        }
        if (!solver->columns[edges[best].column].held) {
            take_column(solver, edges[best].column, best);
        } else if (!displace(solver, first, error)) {
            return false;
        }
    }
    *assignment = collect(solver);
    return true;
}
