/* The one-to-one matching of largest total score in a sparse bipartite graph, by shortest
 * augmenting paths with column prices (Jonker and Volgenant, 1987). Any row may stay unmatched.
 * A search follows edges only, so it never leaves its connected part of the graph. */
#pragma once

#include "core/base/context.h"
#include "core/metrics/tracking/edges.h"

/* Working memory that serves one graph after another, on one thread. */
struct assignment_solver;

/* For graphs whose columns are below `column_count`. NULL when memory is short. */
struct assignment_solver *assignment_solver_create(const struct context *context,
                                                   size_t column_count);

/* Indices of the chosen edges, valid until the solver is used again. */
struct assignment {
    const uint32_t *edges;
    size_t count;
};

/* Each row's edges must be next to each other. An edge whose score is not above 0 is never chosen.
 * Where two rows tie for a column, or two columns for a row, and nothing else competes, the lower
 * one wins, as in SciPy.
 * The only failure is cancellation, after which the solver cannot be used again. */
bool assignment_solve(struct assignment_solver *solver, const struct edge *edges, size_t count,
                      struct assignment *assignment, struct error *error);
