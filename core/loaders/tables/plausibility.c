#include "core/loaders/tables/plausibility.h"

#include "core/base/numbering.h"
#include "core/base/sort.h"
#include "core/loaders/tables/cells.h"
#include "core/loaders/tables/queries.h"

static bool check_zones(const struct config *options, const struct bindings *bindings,
                        struct error *error)
{
    const struct table_input *inputs[] = {bindings->truth, bindings->predictions,
                                          bindings->history};
    const struct table_input *local = NULL, *zoned = NULL;
    for (size_t i = COUNT_OF(inputs); i-- > 0;) {
        local = inputs[i] && inputs[i]->first_local_time.column ? inputs[i] : local;
        zoned = inputs[i] && inputs[i]->first_zoned_time.column ? inputs[i] : zoned;
    }
    if (!local || !zoned || config_get(options, &timezone_option)->given) {
        return true;
    }
    error_set(error, ERROR_INPUT,
              "this time has no zone, but times in the column \"%.160s\" have one or count from "
              "1970: set \"timezone\", such as \"UTC\" or \"Europe/Paris\"",
              zoned->first_zoned_time.column->name);
    return table_input_blame(local, local->first_local_time, error);
}

static void warn_of_currencies(const struct context *context, const struct bindings *bindings)
{
    unsigned compared = 0; /* of the labels and the model's outputs together */
    for (size_t i = 0; i < bindings->roles.count; i++) {
        const struct binding *binding = &bindings->roles.items[i];
        unsigned own = binding->column->currencies;
        own = binding->role->side == ROLE_TRUTH_FIRST || !own ? own : (compared |= own);
        if (own & (own - 1)) {
            context_warn(context, WARNING_MIXED_CURRENCIES,
                         "%s: the column \"%.160s\" has amounts in a second currency, which were "
                         "compared as bare numbers",
                         binding->input->places.input, binding->column->name);
        }
    }
}

/* What a column's last cell has to do with the cells above it. */
struct last_cell {
    bool is_exact_sum; /* of at least three numbers other than 0 */
    bool may_sum_up;
};

static bool is_near(double value, double to)
{
    return fabs(value - to) <= 5e-3 * fabs(to);
}

static struct last_cell examine_last_cell(const struct input_column *column, size_t last,
                                          bool says_total)
{
    if (column->request.type == VALUE_NAME) {
        struct codes codes = input_column_codes(column);
        size_t first = 0;
        while (says_total && codes_at(codes, first) != codes_at(codes, last)) {
            first++;
        }
        return (struct last_cell){.may_sum_up = first == last};
    }
    double value = column->numbers[last];
    double sum = 0;
    size_t terms = 0;
    if (!says_total && value != column->range.greatest && value != column->range.least) {
        return (struct last_cell){0};
    }
    for (size_t row = 0; row < last; row++) {
        sum += column->numbers[row];
        terms += column->numbers[row] != 0;
    }
    /* With subtotals above it, a grand total is half of the sum. */
    return (struct last_cell){terms >= 3 && value != 0 && fabs(value - sum) <= 1e-9 * fabs(sum),
                              is_near(value, sum) || is_near(value, sum / 2) ||
                                  is_near(value, sum / (double)last)};
}

/* A word such as Total is not enough, since a customer may be called so: a cell must fit too. The
 * word and a number together are an error, and other signs a warning. */
static bool check_total(const struct context *context, const struct bindings *bindings,
                        const struct table_input *input, struct error *error)
{
    bool says_total = input->reader.last_row_says_total;
    bool may_sum_up = false, all_sum = true;
    const struct input_column *last_seen = NULL;
    size_t number_columns = 0;
    for (size_t i = 0; input->row_count > 1 && i < bindings->roles.count; i++) {
        const struct binding *binding = &bindings->roles.items[i];
        enum value_type type = binding->column->request.type;
        if (binding->input == input && (type == VALUE_NUMBER || type == VALUE_NAME)) {
            struct last_cell cell =
                examine_last_cell(binding->column, input->row_count - 1, says_total);
            if (says_total && cell.may_sum_up && type == VALUE_NUMBER) {
                error_set(error, ERROR_INPUT,
                          "the last row is named like a Total and sums up the others; remove it");
                return table_input_blame(
                    input, (struct cell_address){binding->column, input->row_count - 1}, error);
            }
            may_sum_up |= cell.may_sum_up;
            all_sum &= cell.is_exact_sum || type != VALUE_NUMBER;
            number_columns += type == VALUE_NUMBER;
            last_seen = binding->column;
        }
    }
    /* One short column may add up by chance, as 1, 2, 3, 6 does. */
    if (last_seen &&
        (says_total ? may_sum_up : all_sum && number_columns * input->row_count >= 8)) {
        struct error place;
        error_set(&place, ERROR_INPUT, "the last row seems to sum up the others, and was scored");
        table_input_blame(input, (struct cell_address){last_seen, input->row_count - 1}, &place);
        context_warn(context, WARNING_TOTAL_ROW, "%s", place.message);
    }
    return true;
}

static bool starts_with_bare_zero(const struct table_input *input)
{
    const struct input_column *column = input->column_count ? input->columns[0] : NULL;
    if (!column || !input->row_count || !input->reader.lacks_header) {
        return false;
    }
    return column->request.type == VALUE_NUMBER
               ? column->numbers[0] == 0
               : column->names.count && text_is(column->names.texts[0], "0");
}

bool plausibility_check_inputs(const struct context *context, const struct config *options,
                               const struct bindings *bindings, struct error *error)
{
    const struct table_input *truth = bindings->truth, *predictions = bindings->predictions;
    warn_of_currencies(context, bindings);
    if (predictions != truth && !config_get(options, &header_option)->given &&
        starts_with_bare_zero(truth) && starts_with_bare_zero(predictions)) {
        context_warn(context, WARNING_FIRST_LINE_IS_ZERO,
                     "both inputs start with a bare 0, which was scored as a row but is also what "
                     "pandas puts over an unnamed column: set \"header\" to true or false");
    }
    return check_total(context, bindings, truth, error) &&
           (predictions == truth || check_total(context, bindings, predictions, error)) &&
           check_zones(options, bindings, error);
}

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

struct disagreement {
    size_t first_row;
    size_t count;
    size_t elsewhere; /* of those predictions' cells, how many the truth has in another row */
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
    return true;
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
    /* A new frame's index only counts its rows, and says nothing against the old frame's. */
    const char *name = shared.predictions->name;
    bool is_index = !*name || strcmp(name, "index") == 0 || strcmp(name, "Unnamed: 0") == 0;
    if (!found.count || (is_index && found.elsewhere < found.count &&
                         counts_rows(shared.truth, bindings->truth->row_count) !=
                             counts_rows(shared.predictions, bindings->predictions->row_count))) {
        return true;
    }
    struct column column = {.name = name, .places = &rows->predictions};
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

static bool is_same_column(const struct binding *a, const struct binding *b)
{
    const struct source_record *own = source_record(a->input->reader.source);
    const struct source_record *other = source_record(b->input->reader.source);
    /* Two files of bare labels are rightly the same bytes if the model is perfect. */
    bool is_same_file =
        a->input == b->input ||
        (!a->input->reader.lacks_header && strcmp(a->column->name, b->column->name) == 0 &&
         memcmp(&own->digest, &other->digest, sizeof own->digest) == 0);
    return is_same_file && a->input->row_count &&
           a->column->request.index == b->column->request.index &&
           a->column->request.element == b->column->request.element;
}

static void warn_of_copied_labels(const struct context *context, const struct bindings *bindings,
                                  const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *label = &table->columns[i];
        for (size_t j = 0; label->role->side == ROLE_TRUTH && j < table->column_count; j++) {
            const struct column *output = &table->columns[j];
            if (output->role->side == ROLE_PREDICTIONS &&
                (is_same_column(&bindings->roles.items[i], &bindings->roles.items[j]) ||
                 table_numbers_are_copied(label, output, table->row_count))) {
                context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                             "%s: the %s in the column \"%.160s\" is a copy of the label",
                             output->places->input, output->role->name, output->name);
            }
        }
    }
}

bool plausibility_check_table(const struct context *context, const struct bindings *bindings,
                              const struct joined_rows *rows, const struct table *table,
                              bool is_variant, struct error *error)
{
    warn_of_copied_labels(context, bindings, table);
    for (size_t i = 0; i < bindings->shared_count; i++) {
        if (!check_shared(context, bindings, rows, bindings->shared[i], is_variant, error)) {
            return false;
        }
    }
    return true;
}
