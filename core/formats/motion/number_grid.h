/* Reads lines of numbers many at a time, for as long as they are a plain grid: equally many fields
 * on every line, and one and the same separator between them. Programs write little else. It judges
 * nothing: whatever it does not take is left for core/input/lines.h, which would read the same. */
#pragma once

#include "core/input/chunks.h"
#include "core/input/delimited.h"

enum {
    NUMBER_GRID_CELLS = 256
};

struct number_grid {
    /* The current rows, which are consecutive lines. */
    size_t row_count;
    size_t kept; /* fields of each */
    struct text texts[NUMBER_GRID_CELLS];
    double values[NUMBER_GRID_CELLS]; /* all finite */
    struct text rest;                 /* the lines after them */

    struct delimited index;
    size_t width; /* fields on a line */
    size_t next_field;
    size_t rows_left;
};

/* Each serves one chunk after another. NULL when memory is short. */
struct number_grid *number_grids_create(struct arena *arena, size_t count);

/* If `wanted` is not 0, only that many fields of a line are read. False when memory is short. */
bool number_grid_start(struct number_grid *grid, const struct chunk *chunk, size_t wanted);

/* Moves on to the next rows. False when there are none, or they are not all plain. */
bool number_grid_next(struct number_grid *grid);
