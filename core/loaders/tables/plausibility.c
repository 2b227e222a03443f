#include "core/loaders/tables/plausibility.h"

#include "core/loaders/tables/cells.h"
#include "core/loaders/tables/copies.h"
#include "core/loaders/tables/pairing.h"
#include "core/loaders/tables/queries.h"
#include "core/loaders/tables/stray_rows.h"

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

/* Hard labels may all be right, but a model is hardly ever both right and certain in every row. */
static bool scores_are_labels(const struct table *table, const struct column *label,
                              const struct column *output)
{
    enum {
        FEWEST_ROWS = 100
    };
    bool is_copy = label->role->type == COLUMN_CLASS && output->numbers &&
                   !role_is_prefix(output->role) && output->least < output->greatest &&
                   table->row_count >= FEWEST_ROWS;
    for (size_t row = 0; is_copy && row < table->row_count; row++) {
        const struct table_class *class = &table->classes[codes_at(label->codes, row)];
        is_copy = class->is_number && class->number == output->numbers[row];
    }
    return is_copy;
}

static void warn_of_copied_labels(const struct context *context, const struct bindings *bindings,
                                  const struct table *table, const struct table *clean)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *label = &table->columns[i];
        for (size_t j = 0; label->role->side == ROLE_TRUTH && j < table->column_count; j++) {
            const struct column *output = &table->columns[j];
            if (output->role->side == ROLE_PREDICTIONS &&
                (is_same_column(&bindings->roles.items[i], &bindings->roles.items[j]) ||
                 table_numbers_are_copied(label, output, table->row_count) ||
                 scores_are_labels(table, label, output) ||
                 copies_texts_or_sets(label, output, table->row_count) ||
                 (clean && copies_classes_in_variant(table, label, output, clean)))) {
                context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                             "%s: the %s in the column \"%.160s\" is a copy of the label",
                             output->places->input, output->role->name, output->name);
            }
        }
    }
}

/* Whether the separator parts the name into numbers, or into names that are classes too. */
static bool is_list_of_classes(const struct table *table, struct text name, char separator)
{
    const char *end = name.data + name.size;
    size_t count = 0;
    for (const char *at = name.data, *next; at < end; at = next + 1, count++) {
        next = memchr(at, separator, (size_t)(end - at));
        next = next ? next : end;
        struct text item = text_trim(text_between(at, next));
        double number;
        /* Ordinary names, such as "hot dog", have spaces. */
        if (!number_parse(item.data, item.size, &number) &&
            (separator == ' ' || table_find_class(table, item) == CLASS_NONE)) {
            return false;
        }
    }
    return count > 1;
}

static void warn_of_lists_as_classes(const struct context *context, const struct table *table)
{
    bool has_sets = false;
    for (size_t i = 0; i < table->column_count; i++) {
        has_sets |= table->columns[i].role->type == COLUMN_CLASS_SET;
    }
    for (size_t code = 0; has_sets && code < table->class_count; code++) {
        struct text name = table->classes[code].name;
        for (const char *separator = ",; "; *separator; separator++) {
            if (memchr(name.data, *separator, name.size) &&
                is_list_of_classes(table, name, *separator)) {
                context_warn(context, WARNING_LIST_AS_CLASS,
                             "\"%.*s\" was scored as one class, but seems to be several: write a "
                             "set as a|b or as [\"a\", \"b\"]",
                             TEXT_ARGS(name));
                return;
            }
        }
    }
}

bool plausibility_check_table(const struct context *context, const struct bindings *bindings,
                              const struct joined_rows *rows, const struct table *table,
                              const struct table *clean, struct error *error)
{
    warn_of_copied_labels(context, bindings, table, clean);
    warn_of_lists_as_classes(context, table);
    if (!clean) {
        stray_rows_check(context, bindings, table);
    }
    return pairing_check(context, bindings, rows, clean != NULL, error);
}
