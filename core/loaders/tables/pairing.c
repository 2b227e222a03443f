#include "core/loaders/tables/pairing.h"

#include "core/base/numbering.h"
#include "core/base/sort.h"

enum {
    FEWEST_SHARED_TURNS = 16, /* so many are not shared by chance */
    FEWEST_SHARED_KEYS = 4
};

/* The power of ten to which the number may have been rounded; at most 1. */
static double last_place(double number)
{
    double scale = 1;
    while (scale < 1e15 && round(number * scale) / scale != number) {
        scale *= 10;
    }
    return 1 / scale;
}

/* One may be the other rounded, cut short or stored in 32 bits. A missing cell agrees with all. */
static bool cells_agree(double a, double b)
{
    double difference = fabs(a - b);
    if (a == b || isnan(difference)) {
        return true;
    }
    /* pandas writes times to JSON in milliseconds. */
    if (fmin(a, b) > 1e8 && fabs(fmax(a, b) - 1000 * fmin(a, b)) < 1) {
        return true;
    }
    double own = last_place(a), other = last_place(b);
    return (own != other && difference < fmax(own, other)) ||
           (fmin(own, other) < 1 && fabs(a) < 1e7 && difference <= 2e-7 * fabs(a));
}

static bool counts_rows(const struct input_column *column, size_t count)
{
    bool counts = count && (column->numbers[0] == 0 || column->numbers[0] == 1);
    for (size_t row = 1; counts && row < count; row++) {
        counts = column->numbers[row] == column->numbers[row - 1] + 1;
    }
    return counts;
}

static int sign_of_step(const struct input_column *column, const struct row_places *places,
                        size_t row)
{
    double before = column->numbers[places_row(places, row - 1)];
    double after = column->numbers[places_row(places, row)];
    return (after > before) - (after < before);
}

/* Whether both columns rise and fall at the same rows, as a feature does before and after scaling.
 */
static bool move_alike(const struct joined_rows *rows, struct shared_column shared)
{
    size_t turns = 0;
    int last = 0;
    for (size_t row = 1; row < rows->count; row++) {
        int sign = sign_of_step(shared.truth, &rows->truth, row);
        if (sign != sign_of_step(shared.predictions, &rows->predictions, row)) {
            return false;
        }
        turns += sign * last < 0;
        last = sign ? sign : last;
    }
    return turns >= FEWEST_SHARED_TURNS;
}

static bool is_constant(const struct input_column *column, size_t count)
{
    size_t row = 1;
    while (row < count && column->numbers[row] == column->numbers[0]) {
        row++;
    }
    return count > 1 && row == count;
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && !text_equal_any_case(text_of(name), text_of(*names))) {
        names++;
    }
    return *names;
}

struct disagreement {
    size_t first_row;
    size_t count;
    size_t elsewhere; /* of those predictions' cells, how many the truth has in another row */
    size_t distinct;  /* of the truth's cells */
};

static bool find_disagreement(struct arena *scratch, const struct bindings *bindings,
                              const struct joined_rows *rows, struct shared_column shared,
                              struct disagreement *found)
{
    struct numbering known = {.arena = scratch};
    for (size_t row = 0; row < rows->count; row++) {
        double own = shared.predictions->numbers[places_row(&rows->predictions, row)];
        if (cells_agree(shared.truth->numbers[places_row(&rows->truth, row)], own)) {
            continue;
        }
        if (!found->count++) {
            found->first_row = row;
            if (rows->is_by_id) {
                return true;
            }
            for (size_t i = 0; i < bindings->truth->row_count; i++) {
                if (numbering_add(&known, sort_key_of_number(shared.truth->numbers[i])) ==
                    NUMBERING_NONE) {
                    return false;
                }
            }
        }
        found->elsewhere += known.slots && *numbering_slot(&known, sort_key_of_number(own)) != 0;
    }
    found->distinct = known.count;
    return true;
}

/* Whether two columns that differ still say nothing against the pairing. */
static bool is_harmless(const struct bindings *bindings, const struct joined_rows *rows,
                        struct shared_column shared, struct disagreement found)
{
    const char *name = shared.predictions->name;
    size_t count = bindings->truth->row_count;
    if (shared.has_role) {
        return false;
    }
    if (shared.names_differ) {
        return found.elsewhere < found.count || found.distinct < count ||
               count < FEWEST_SHARED_KEYS;
    }
    /* A new frame's index only counts its rows, and says nothing against the old frame's. */
    if (is_one_of(name, STRINGS("", "index", "Unnamed: 0", PANDAS_PARQUET_INDEX))) {
        int counting = counts_rows(shared.truth, count) + counts_rows(shared.predictions, count);
        return counting == 2 || (counting == 1 && found.elsewhere < found.count);
    }
    /* One value throughout describes the file, as "source" does, unless it says which rows it has.
     */
    if (is_constant(shared.truth, count) && is_constant(shared.predictions, count)) {
        return !is_one_of(name, STRINGS("split", "fold", "subset", "set", "dataset", "date"));
    }
    return move_alike(rows, shared);
}

static bool check_shared(const struct context *context, const struct bindings *bindings,
                         const struct joined_rows *rows, struct shared_column shared,
                         bool is_variant, struct error *error)
{
    struct disagreement found = {0};
    struct arena *scratch = arena_scratch(context->arena);
    bool searched = scratch && find_disagreement(scratch, bindings, rows, shared, &found);
    arena_destroy(scratch);
    if (!searched) {
        return FAIL_MEMORY(error);
    }
    const char *name = shared.predictions->name;
    if (!found.count || is_harmless(bindings, rows, shared, found)) {
        return true;
    }
    struct column column = {.name = name, .places = &rows->predictions};
    if (shared.names_differ) {
        error_set(error, ERROR_INPUT,
                  "the truth's column \"%.160s\" has these values in other rows, so the two cannot "
                  "be paired by position: name both columns \"id\" to join on them",
                  shared.truth->name);
        return table_blame_cell(&column, found.first_row, error);
    }
    if (!rows->is_by_id && 2 * found.elsewhere >= found.count && !shared.has_role) {
        error_set(error, ERROR_INPUT,
                  "the truth has this column's values in other rows, so the two cannot be paired "
                  "by position: join them with \"columns\": {\"id\": \"%.160s\"}, or another key",
                  name);
        return table_blame_cell(&column, found.first_row, error);
    }
    /* A variant's features differ by design. */
    if (!is_variant) {
        struct error place;
        error_set(&place, ERROR_INPUT, "the truth has another value in this row; %s",
                  rows->is_by_id
                      ? "keep the column in only one input"
                      : "if the rows are in another order, give \"columns\" an \"id\", and "
                        "otherwise keep the column in only one input");
        table_blame_cell(&column, found.first_row, &place);
        context_warn(context, WARNING_INPUTS_DISAGREE, "%s", place.message);
    }
    return true;
}

/* Ids that are the rows' numbers in another order show that the rows were sorted or shuffled. */
static bool check_lone_index(const struct context *context, const struct bindings *bindings,
                             struct error *error)
{
    const struct input_column *index = bindings->lone_index;
    size_t count = bindings->predictions->row_count;
    if (!index || counts_rows(index, count)) {
        return true;
    }
    double least = INFINITY;
    for (size_t row = 0; row < count; row++) {
        least = fmin(least, index->numbers[row]);
    }
    bool *seen = ARENA_NEW(context->arena, bool, count);
    if (!seen) {
        return FAIL_MEMORY(error);
    }
    bool is_reordered = least == 0 || least == 1;
    for (size_t row = 0; is_reordered && row < count; row++) {
        double position = index->numbers[row] - least;
        is_reordered = position < (double)count && !seen[(size_t)position];
        if (is_reordered) {
            seen[(size_t)position] = true;
        }
    }
    arena_release(context->arena, seen, count * sizeof *seen);
    if (is_reordered) {
        context_warn(context, WARNING_PAIRED_BY_POSITION,
                     "%s: the column \"%.160s\" holds the rows' numbers in another order, but the "
                     "truth has no such column, so rows were paired by position",
                     bindings->predictions->places.input, index->name);
    }
    return true;
}

bool pairing_check(const struct context *context, const struct bindings *bindings,
                   const struct joined_rows *rows, bool is_variant, struct error *error)
{
    /* A column that agrees, and that tells rows apart, shows that they are in one order. */
    bool is_confirmed = rows->is_by_id;
    for (size_t i = 0; i < bindings->shared_count; i++) {
        if (!check_shared(context, bindings, rows, bindings->shared[i], is_variant, error)) {
            return false;
        }
        is_confirmed =
            is_confirmed || (bindings->lone_index && move_alike(rows, bindings->shared[i]));
    }
    return is_confirmed || check_lone_index(context, bindings, error);
}
