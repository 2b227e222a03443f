#include "core/formats/motion/number_grid.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/number_batch.h"

struct number_grid *number_grids_create(struct arena *arena, size_t count)
{
    struct number_grid *grids = ARENA_NEW(arena, struct number_grid, count);
    for (size_t i = 0; grids && i < count; i++) {
        grids[i].index.arena = arena;
    }
    return grids;
}

static bool all_have_width(const struct delimited *index, size_t width)
{
    bool all = index->field_count == index->record_count * width;
    for (size_t last = width - 1; all && last < index->field_count; last += width) {
        all = delimited_ends_record(index, last);
    }
    return all;
}

bool number_grid_start(struct number_grid *grid, const struct chunk *chunk, size_t wanted)
{
    struct delimited *index = &grid->index;
    grid->rest = text_between(chunk->begin, chunk->end);
    grid->next_field = grid->rows_left = 0;
    index->delimiter = chunk->begin[strcspn(chunk->begin, ",; \t")];
    if (!index->delimiter) {
        return true;
    }
    if (!delimited_index(index, chunk->begin, grid->rest.size)) {
        return false;
    }
    /* There are fewer records if a quote has joined lines. */
    if (index->record_count == chunk->newlines + (chunk->end[-1] != '\n')) {
        grid->width = delimited_record_width(index, 0);
        grid->kept = wanted && wanted < grid->width ? wanted : grid->width;
        if (grid->kept <= NUMBER_GRID_CELLS && all_have_width(index, grid->width)) {
            grid->rows_left = index->record_count;
        }
    }
    return true;
}

static void list_texts(struct number_grid *grid)
{
    const char *text = grid->index.text;
    const uint32_t *starts = grid->index.starts + grid->next_field;
    const size_t kept = grid->kept;
    const size_t width = grid->width;
    struct text *cell = grid->texts;
    for (size_t rows = grid->row_count; rows > 0; rows--, starts += width) {
        for (size_t i = 0; i < kept; i++) {
            *cell++ = (struct text){text + starts[i], starts[i + 1] - starts[i] - 1};
        }
        struct text *last = cell - 1;
        last->size -= last->size > 0 && last->data[last->size - 1] == '\r';
    }
}

VECTORISED static bool are_finite(const double *values, size_t count)
{
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        finite += fabs(values[i]) <= DBL_MAX;
    }
    return finite == count;
}

bool number_grid_next(struct number_grid *grid)
{
    if (grid->rows_left == 0) {
        return false;
    }
    size_t most = NUMBER_GRID_CELLS / grid->kept;
    grid->row_count = MIN(grid->rows_left, most);
    size_t count = grid->row_count * grid->kept;
    list_texts(grid);
    if (number_batch_scan(grid->texts, count, '.', grid->values) ||
        !are_finite(grid->values, count)) {
        return false;
    }
    grid->rows_left -= grid->row_count;
    grid->next_field += grid->row_count * grid->width;
    const char *end = grid->rest.data + grid->rest.size;
    grid->rest = text_between(
        grid->rows_left ? grid->index.text + grid->index.starts[grid->next_field] : end, end);
    return true;
}
