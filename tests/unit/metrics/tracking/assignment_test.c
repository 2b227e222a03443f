#include <criterion/criterion.h>
#include <math.h>

#include "core/base/random.h"
#include "core/metrics/tracking/assignment.h"

TestSuite(assignment, .timeout = TEST_SECONDS);

enum {
    SIDE = 9
};

struct graph {
    struct edge edges[SIDE * SIDE];
    size_t count;
};

/* Few distinct scores make ties, and a large bonus is what CLEAR adds. */
static struct graph random_graph(struct random *random)
{
    struct graph graph = {.count = 0};
    uint32_t rows = random_below(random, SIDE + 1);
    uint32_t columns = random_below(random, SIDE + 1);
    double density = random_uniform(random);
    uint32_t kind = random_below(random, 3);
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < columns; column++) {
            double score = kind == 0 ? random_below(random, 4) : random_uniform(random);
            score += kind == 1 && random_below(random, 6) == 0 ? 1000 : 0;
            if (random_uniform(random) < density) {
                graph.edges[graph.count++] = (struct edge){SIDE - 1 - row, column, score};
            }
        }
    }
    return graph;
}

/* Tries every set of columns, row by row. */
static double best_total(const struct graph *graph)
{
    double best[1 << SIDE] = {0};
    for (uint32_t row = 0; row < SIDE; row++) {
        for (unsigned columns = (1U << SIDE) - 1; columns > 0; columns--) {
            for (size_t i = 0; i < graph->count; i++) {
                struct edge edge = graph->edges[i];
                if (edge.row == row && (columns >> edge.column & 1)) {
                    best[columns] =
                        fmax(best[columns], best[columns ^ 1U << edge.column] + edge.score);
                }
            }
        }
    }
    return best[(1 << SIDE) - 1];
}

static double total_if_one_to_one(const struct graph *graph, struct assignment assignment)
{
    unsigned rows = 0;
    unsigned columns = 0;
    double total = 0;
    for (size_t i = 0; i < assignment.count; i++) {
        struct edge edge = graph->edges[assignment.edges[i]];
        if ((rows >> edge.row & 1) || (columns >> edge.column & 1) || edge.score <= 0) {
            return NAN;
        }
        rows |= 1U << edge.row;
        columns |= 1U << edge.column;
        total += edge.score;
    }
    return total;
}

Test(assignment, equals_brute_force_on_one_graph_after_another)
{
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    struct assignment_solver *solver = assignment_solver_create(&context, SIDE);
    struct random random = {4};
    for (int trial = 0; trial < 3000; trial++) {
        struct graph graph = random_graph(&random);
        struct assignment assignment;
        struct error error;
        cr_assert(assignment_solve(solver, graph.edges, graph.count, &assignment, &error));
        double total = total_if_one_to_one(&graph, assignment);
        cr_assert(fabs(total - best_total(&graph)) < 1e-9, "trial %d", trial);
    }
    arena_destroy(context.arena);
}

Test(assignment, prefers_one_good_pair_to_two_poor_ones)
{
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    const struct edge edges[] = {{0, 0, 0.3}, {1, 0, 0.9}, {1, 1, 0.3}};
    struct assignment assignment;
    struct error error;
    cr_assert(
        assignment_solve(assignment_solver_create(&context, 2), edges, 3, &assignment, &error));
    cr_assert_eq(assignment.count, 1);
    cr_assert_eq(assignment.edges[0], 1);
    arena_destroy(context.arena);
}

Test(assignment, stops_when_the_job_is_cancelled)
{
    atomic_bool cancelled = true;
    struct context context = {.arena = arena_create(SIZE_MAX, NULL), .cancelled = &cancelled};
    const struct edge edges[] = {{0, 0, 0.3}, {1, 0, 0.9}};
    struct assignment assignment;
    struct error error;
    cr_assert_not(
        assignment_solve(assignment_solver_create(&context, 1), edges, 2, &assignment, &error));
    cr_assert_eq(error.kind, ERROR_CANCELLED);
    arena_destroy(context.arena);
}
