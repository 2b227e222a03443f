/* Turns cells into numbers and times, in one pass. A cell such as 1,234 or 03/04/2026 has several
 * candidate values, and only other cells show the input's decimal mark or date order. So a thread
 * notes each cell that is wrong, is ambiguous or rules out a format. The notes are applied in file
 * order, and the ambiguous cells are filled in at the end. */
#pragma once

#include "core/loaders/tables/input.h"

extern const struct option date_format_option, timezone_option;

/* The formats that no cell has ruled out: a bit for each decimal mark, and each enum date_order.
 */
struct possible_formats {
    unsigned marks;
    unsigned date_orders;
};

struct cell_note {
    struct input_column *column;
    size_t row;
    struct text text;
    size_t order;    /* among its thread's notes */
    bool is_assumed; /* it is a number such as 1.234, and was taken to have a decimal point */
};

/* How one input writes its numbers and times. */
struct cell_locale {
    struct table_input *input;
    struct arena *scratch;
    bool counts_days; /* times that are numbers are a spreadsheet's days */
    bool is_date_format_stated;
    bool has_date_order;
    bool has_zone;
    struct time_zone zone;

    struct possible_formats possible;
    struct cell_note *ambiguous;
    size_t ambiguous_count, ambiguous_capacity;
    struct cell_note first_assumed;
};

/* One thread's state. Its rows count from the first that it has not yet appended. */
struct cell_parser {
    const struct cell_locale *locale;
    struct possible_formats possible;
    bool has_assumed;
    struct cell_address first_local_time, first_zoned_time;
    struct cell_note *notes;
    size_t note_count, note_capacity;
    bool lacked_memory;
};

void cell_locale_start(struct cell_locale *locale, struct table_input *input,
                       struct arena *scratch);

static inline struct cell_parser cell_parser_of(const struct cell_locale *locale)
{
    return (struct cell_parser){locale, .possible = locale->possible};
}

/* One column of a batch. */
struct cell_run {
    const struct cells *cells;
    size_t count;
    struct input_column *column;
    size_t first_row;
};

void cells_read_numbers(struct cell_parser *parser, struct cell_run run, double *numbers);
void cells_read_lists(struct cell_parser *parser, struct cell_run run, size_t list_size,
                      double *numbers);

/* `epochs` is widened by the times that are written as numbers. */
void cells_read_times(struct cell_parser *parser, struct cell_run run, int64_t *times,
                      struct number_range *epochs);

/* Applies a thread's notes as its rows are appended. Fails at the first wrong cell. */
bool cell_locale_merge_notes(struct cell_locale *locale, struct cell_parser *parser,
                             struct error *error);

/* Fills in the ambiguous cells and the times that were numbers, and sets the input's `point`. */
bool cell_locale_finish(struct cell_locale *locale, struct error *error);

/* False unless every one of a column's names is clearly a date or a time. */
bool cells_names_as_times(struct table_input *input, const struct input_column *column,
                          int64_t *times);

/* Gives numbers by which two inputs' cells can be compared however they are spelled: the value of a
 * number, the seconds of a time, a huge number for any other text, or NaN for a missing cell. */
void cells_read_comparables(const struct text *cells, size_t count, double *numbers);
