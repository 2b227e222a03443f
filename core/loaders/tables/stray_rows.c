#include "core/loaders/tables/stray_rows.h"

enum {
    LEAST_SUMMED_ROWS = 5
};

static bool is_amount(const struct column *column)
{
    return column->role->type == COLUMN_NUMBER && !column->role->weighs_rows;
}

/* The cells may have been rounded after they were added. */
static bool equals_sum(double value, double sum)
{
    return value > 0 && fabs(value - sum) <= 2e-4 * sum;
}

/* Whether, in each of at least two columns, the row is the sum of the other rows before `end`. */
static bool sums_rows(const struct table *table, size_t row, size_t end)
{
    size_t matches = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const double *numbers = table->columns[i].numbers;
        if (!is_amount(&table->columns[i])) {
            continue;
        }
        double sum = 0;
        for (size_t other = 0; other < end; other++) {
            sum += other == row ? 0 : numbers[other];
        }
        if (!equals_sum(numbers[row], sum)) {
            return false;
        }
        matches++;
    }
    return matches >= 2;
}

/* A subtotal of the rows above it, or a total anywhere; else the row count. Ordinary columns soon
 * add up to more than any such row could explain, which ends the search. */
static size_t find_sum_row(const struct table *table, const struct column *column)
{
    double sum = 0;
    size_t largest = 0, row = 0;
    for (; row < table->row_count && sum <= 2.01 * column->greatest; row++) {
        double value = column->numbers[row];
        if (row >= LEAST_SUMMED_ROWS && equals_sum(value, sum) && sums_rows(table, row, row)) {
            return row;
        }
        largest = value > column->numbers[largest] ? row : largest;
        sum += value;
    }
    return row == table->row_count && row > LEAST_SUMMED_ROWS && sums_rows(table, largest, row)
               ? largest
               : table->row_count;
}

static void warn_of_sum_row(const struct context *context, const struct table *table)
{
    const struct column *column = table->columns, *end = column + table->column_count;
    while (column < end && !is_amount(column)) {
        column++;
    }
    size_t row = column < end ? find_sum_row(table, column) : table->row_count;
    if (row < table->row_count) {
        struct error place;
        error_set(&place, ERROR_INPUT, "this row seems to be the sum of others, and was scored");
        table_blame_cell(column, row, &place);
        context_warn(context, WARNING_TOTAL_ROW, "%s", place.message);
    }
}

/* The line after the first blank ones among the rows of a lone column, or 0. A file with a blank
 * line after every row is only double spaced. */
static uint64_t line_after_blank(const struct table_input *input)
{
    const struct row_run *runs = input->places.runs;
    size_t count = input->places.run_count;
    if (input->reader.name_count != 1 || !input->reader.skipped_blank_lines ||
        count >= input->row_count) {
        return 0;
    }
    for (size_t i = 1; i < count; i++) {
        if (runs[i].input == runs[i - 1].input) {
            return runs[i].line;
        }
    }
    return 0;
}

/* Polars and Excel write an empty cell of a lone column as a blank line. If only one of two inputs
 * has such lines, their equal counts of rows show that the lines were no rows. */
static void warn_of_blank_cells(const struct context *context, const struct bindings *bindings)
{
    uint64_t line = line_after_blank(bindings->truth);
    if (line && line_after_blank(bindings->predictions)) {
        context_warn(context, WARNING_BLANK_LINES,
                     "%s has one column, so the blank line above line %llu may be a missing value, "
                     "but it was passed over: fill or remove the blank lines",
                     bindings->truth->places.input, (unsigned long long)line);
    }
}

/* Steps between rows that are out of order, or of different series, are large, and so make any
 * forecast look good. */
static void warn_of_history_order(const struct context *context, const struct bindings *bindings)
{
    const struct input_column *dates = bindings->unmapped_history_dates;
    struct codes series = {0};
    for (size_t i = 0; i < bindings->history_roles.count; i++) {
        const struct binding *binding = &bindings->history_roles.items[i];
        series = binding->role->type == COLUMN_GROUP ? input_column_codes(binding->column) : series;
    }
    for (size_t row = 1; dates && row < bindings->history->row_count; row++) {
        bool starts_series =
            (series.narrow || series.wide) && codes_at(series, row) != codes_at(series, row - 1);
        if (!starts_series && !(dates->numbers[row] > dates->numbers[row - 1])) {
            struct error place;
            error_set(&place, ERROR_INPUT,
                      "this does not seem to follow the row above, but the rows were taken to be "
                      "in order: map \"timestamp\" in \"columns\", and \"series\" if there are "
                      "several");
            table_input_blame(bindings->history, (struct cell_address){dates, row}, &place);
            context_warn(context, WARNING_HISTORY_ORDER_ASSUMED, "%s", place.message);
            return;
        }
    }
}

/* Rolling forecasts may overlap the history, but the last of them lies beyond it. */
static void warn_of_history_overlap(const struct context *context, const struct bindings *bindings)
{
    const struct input_column *past = bindings->history_times, *scored = bindings->forecast_times;
    if (past && scored && past->range.least <= past->range.greatest &&
        past->range.greatest == scored->range.greatest) {
        context_warn(context, WARNING_HISTORY_OVERLAPS,
                     "%s ends when the forecasts do, so it holds the period that is scored: give "
                     "only the training period as the history",
                     bindings->history->places.input);
    }
}

void stray_rows_check(const struct context *context, const struct bindings *bindings,
                      const struct table *table)
{
    warn_of_sum_row(context, table);
    warn_of_blank_cells(context, bindings);
    warn_of_history_order(context, bindings);
    warn_of_history_overlap(context, bindings);
}
