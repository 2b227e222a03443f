/* A mask's outlines, coarse enough to store with a sample. The mask is sampled on a small grid over
 * its bounds, and the borders between set and clear cells are followed round. */
#include "core/data/shapes/mask.h"

enum {
    GRID = 24,
    DIRECTIONS = 4
};

struct mask_grid {
    struct corners bounds;
    int columns, rows;
    bool cells[GRID + 2][GRID + 2]; /* by column and row, with a clear cell all round */
    bool top_is_drawn[GRID + 2][GRID + 2];
};

/* The pixel in the middle of a cell, along one axis. */
static int64_t middle_pixel(double from, double to, int cell, int cells)
{
    return (int64_t)(from + (to - from) * (cell + 0.5) / cells);
}

static void sample_mask(const struct shape *mask, struct mask_grid *grid)
{
    struct corners bounds = grid->bounds = mask->bounds;
    grid->columns = (int)MIN(GRID, bounds.right - bounds.left);
    grid->rows = (int)MIN(GRID, bounds.bottom - bounds.top);
    struct mask_reader reader;
    const uint32_t *run;
    mask_reader_start(&reader, mask);
    size_t edges_left = mask_reader_next(&reader, &run);
    for (int column = 0; column < grid->columns; column++) {
        int64_t x = middle_pixel(bounds.left, bounds.right, column, grid->columns);
        for (int row = 0; row < grid->rows; row++) {
            int64_t pixel =
                x * mask->height + middle_pixel(bounds.top, bounds.bottom, row, grid->rows);
            while (edges_left > 0 && run[1] <= pixel) {
                run += 2;
                edges_left = edges_left > 2 ? edges_left - 2 : mask_reader_next(&reader, &run);
            }
            grid->cells[column + 1][row + 1] = edges_left > 0 && run[0] <= pixel;
        }
    }
}

/* Walks round one outline from the top of a cell, with set cells on the right. Its points are the
 * middles of the cells' sides, less those on a straight line. */
static json_t *follow_outline(struct mask_grid *grid, int start_column, int start_row, double steps)
{
    static const int dx[DIRECTIONS] = {1, 0, -1, 0}, dy[DIRECTIONS] = {0, 1, 0, -1};
    struct corners bounds = grid->bounds;
    json_t *polygon = json_array();
    int column = start_column, row = start_row, heading = 0, last_turn = 2;
    do {
        int left = (heading + DIRECTIONS - 1) % DIRECTIONS;
        bool is_ahead = grid->cells[column + dx[heading]][row + dy[heading]];
        bool is_diagonal =
            grid->cells[column + dx[heading] + dx[left]][row + dy[heading] + dy[left]];
        int turn = !is_ahead ? 1 : is_diagonal ? -1 : 0;
        grid->top_is_drawn[column][row] |= heading == 0;
        if (turn != -last_turn) {
            double x = (column - 0.5 + 0.5 * dx[left]) / grid->columns;
            double y = (row - 0.5 + 0.5 * dy[left]) / grid->rows;
            json_push(&polygon,
                      shape_coordinate(bounds.left + x * (bounds.right - bounds.left), steps));
            json_push(&polygon,
                      shape_coordinate(bounds.top + y * (bounds.bottom - bounds.top), steps));
        }
        column += (turn <= 0) * dx[heading] + (turn < 0) * dx[left];
        row += (turn <= 0) * dy[heading] + (turn < 0) * dy[left];
        heading = (heading + turn + DIRECTIONS) % DIRECTIONS;
        last_turn = turn;
    } while (column != start_column || row != start_row || heading != 0);
    return polygon;
}

size_t mask_draw(const struct shape *mask, double steps, json_t **drawing)
{
    struct mask_grid grid = {0};
    sample_mask(mask, &grid);
    json_t *polygons = json_array();
    size_t points = 0;
    for (int column = 1; column <= grid.columns; column++) {
        for (int row = 1; row <= grid.rows; row++) {
            if (grid.cells[column][row] && !grid.cells[column][row - 1] &&
                !grid.top_is_drawn[column][row]) {
                json_t *polygon = follow_outline(&grid, column, row, steps);
                points += json_array_size(polygon) / 2;
                json_push(&polygons, polygon);
            }
        }
    }
    json_put(drawing, "polygons", polygons);
    return points;
}
