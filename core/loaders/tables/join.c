#include "core/loaders/tables/join.h"

#include "core/loaders/tables/classes.h"
#include "core/loaders/tables/keys.h"

struct row_join {
    const struct context *context;
    const struct load_request *request;
    const struct bindings *bindings;
    struct joined_rows *rows;
    const struct input_column *truth_keys;
    const uint32_t *partners; /* by the truth's row; NULL if each is its own */
};

static bool find_clusters(const struct row_join *join, struct error *error)
{
    const struct bindings *bindings = join->bindings;
    bool is_wanted = join->request->keep_ids || join->request->sample;
    if (bindings->clusters.column) {
        return groups_of_input(join->context, NULL, &bindings->clusters, &join->rows->clusters,
                               error);
    }
    /* A join refuses ids that repeat. */
    return !is_wanted || !join->truth_keys || bindings->prediction_ids.keys ||
           keys_group_repeats(join->context,
                              (struct keyed_input){bindings->truth, join->truth_keys},
                              &join->rows->clusters, error);
}

static bool sample_by_id(const struct row_join *join, struct arena *scratch, struct selection *kept,
                         struct error *error)
{
    const struct table_input *truth = join->bindings->truth;
    const struct text *ids =
        join->truth_keys ? keys_to_texts(scratch, join->truth_keys, NULL, truth->row_count) : NULL;
    if (join->truth_keys && !ids) {
        return FAIL_MEMORY(error);
    }
    for (size_t row = 0; ids && !join->bindings->clusters.column && row < truth->row_count; row++) {
        if (!ids[row].size) {
            error_set(error, ERROR_INPUT, "the id is empty, and a sample goes by ids");
            return table_input_blame(truth, (struct cell_address){join->truth_keys, row}, error);
        }
    }
    return join->rows->clusters.groups
               ? sample_select_clusters(join->context, join->request->sample, join->rows->clusters,
                                        truth->row_count, kept, error)
               : sample_select(join->context, join->request->sample, ids, truth->row_count, kept,
                               error);
}

static bool take_sample(const struct row_join *join, struct error *error)
{
    const struct binding *clusters = &join->bindings->clusters;
    struct selection kept = {NULL, join->bindings->truth->row_count};
    if (join->request->sample) {
        if (clusters->column && clusters->input != join->bindings->truth) {
            return FAIL(error,
                        "%s: with a sample, the column of \"resample_by\" must be in the truth",
                        join->rows->truth.input);
        }
        struct arena *scratch = arena_scratch(join->context->arena);
        bool sampled = scratch ? sample_by_id(join, scratch, &kept, error) : FAIL_MEMORY(error);
        arena_destroy(scratch);
        if (!sampled) {
            return false;
        }
    }
    join->rows->truth.rows = kept.units;
    join->rows->count = kept.count;
    return true;
}

/* The next row that does not follow on from the line before it, within one file; or the row count.
 */
static size_t next_gap(const struct table_input *input, size_t *run)
{
    const struct row_run *runs = input->places.runs;
    while (++*run < input->places.run_count) {
        if (runs[*run].input == runs[*run - 1].input) {
            return runs[*run].row;
        }
    }
    return input->row_count;
}

/* Blank lines at different places in the two inputs may be empty rows, and then shift the rest. */
static bool check_blank_lines(const struct table_input *truth,
                              const struct table_input *predictions, struct error *error)
{
    size_t runs[2] = {0, 0};
    size_t own = 0, other = 0;
    while (own == other && own < truth->row_count) {
        own = next_gap(truth, &runs[0]);
        other = next_gap(predictions, &runs[1]);
    }
    return !truth->reader.skipped_blank_lines || !predictions->reader.skipped_blank_lines ||
           own == truth->row_count || other == truth->row_count ||
           FAIL(error,
                "%s has a blank line after its row %zu, and %s one after its row %zu; if they are "
                "rows with empty cells, pairing by position would shift the rest: fill or remove "
                "them, or give both inputs an \"id\" column",
                truth->places.input, own, predictions->places.input, other);
}

static bool find_partners(struct row_join *join, bool is_variant, struct error *error)
{
    const struct table_input *truth = join->bindings->truth;
    const struct table_input *predictions = join->bindings->predictions;
    const struct input_column *keys = join->bindings->prediction_ids.keys;
    bool same_count = truth->row_count == predictions->row_count;
    /* A sample of a truth without ids is listed by row numbers, which predictions may then give. */
    if (keys && !join->truth_keys && join->request->sample && !same_count &&
        !(join->truth_keys = keys_of_row_numbers(join->context->arena, truth->row_count))) {
        return FAIL_MEMORY(error);
    }
    join->rows->is_by_id = keys && join->truth_keys;
    if (join->rows->is_by_id) {
        return (!join->truth_keys->keys_dropped ||
                FAIL_AS(error, ERROR_SYSTEM, "the truth's ids were not kept for a join")) &&
               keys_join(join->context, (struct keyed_input){truth, join->truth_keys},
                         (struct keyed_input){predictions, keys}, is_variant, &join->partners,
                         error);
    }
    if (!same_count) {
        return FAIL(error,
                    "%s has %zu rows but %s has %zu; without an \"id\" column in both, rows are "
                    "paired by position%s",
                    truth->places.input, truth->row_count, predictions->places.input,
                    predictions->row_count,
                    truth->reader.lacks_header || predictions->reader.lacks_header
                        ? " (a first line that is a number, such as the 0 that pandas puts over an "
                          "unnamed column, is read as a row: name the column)"
                        : "");
    }
    return check_blank_lines(truth, predictions, error);
}

static bool drop_weightless(const struct row_join *join, const struct binding *weight,
                            struct error *error)
{
    struct joined_rows *rows = join->rows;
    if (!weight || weight->column->range.least > 0) {
        return true;
    }
    uint32_t *kept = ARENA_NEW(join->context->arena, uint32_t, rows->count);
    if (!kept) {
        return FAIL_MEMORY(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = places_row(&rows->truth, i);
        size_t own =
            weight->input != join->bindings->truth && join->partners ? join->partners[row] : row;
        kept[count] = (uint32_t)row;
        count += own == ROW_NONE || weight->column->numbers[own] != 0;
    }
    rows->truth.rows = kept;
    rows->weightless = rows->count - count;
    rows->count = count;
    return true;
}

static bool place_predictions(const struct row_join *join, struct error *error)
{
    struct arena *arena = join->context->arena;
    struct joined_rows *rows = join->rows;
    if (!join->partners) {
        rows->predictions.rows = rows->truth.rows;
        return true;
    }
    const uint32_t *partners = rows->predictions.rows =
        places_gather(arena, &rows->truth, rows->count, join->partners, sizeof *partners);
    if (!partners) {
        return FAIL_MEMORY(error);
    }
    size_t missing = 0;
    uint32_t first = 0;
    for (size_t i = rows->count; i-- > 0;) {
        if (partners[i] == ROW_NONE) {
            missing++;
            first = (uint32_t)places_row(&rows->truth, i);
        }
    }
    if (!missing) {
        return true;
    }
    const struct text *id = keys_to_texts(arena, join->truth_keys, &first, 1);
    return id ? FAIL(error,
                     "%s: there is no row with the id \"%.*s\"; it lacks %zu of the %zu ids needed",
                     rows->predictions.input, TEXT_ARGS(*id), missing, rows->count)
              : FAIL_MEMORY(error);
}

bool join_rows(const struct context *context, const struct load_request *request,
               const struct bindings *bindings, const struct joined_rows *clean,
               struct joined_rows *rows, struct error *error)
{
    struct row_join join = {context, request, bindings, rows,
                            .truth_keys = bindings->truth_ids.keys};
    *rows = clean ? *clean : (struct joined_rows){.truth = bindings->truth->places};
    rows->predictions = bindings->predictions->places;
    return (clean || (find_clusters(&join, error) && take_sample(&join, error))) &&
           (bindings->predictions == bindings->truth || find_partners(&join, clean, error)) &&
           (clean || drop_weightless(&join, bindings_weight(bindings), error)) &&
           place_predictions(&join, error);
}
