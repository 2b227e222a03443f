#include "core/loaders/tables/cells.h"

#include <stdlib.h>
#include <sys/param.h>

#include "core/base/hash.h"
#include "core/base/locale_date.h"
#include "core/base/locale_number.h"
#include "core/base/number_batch.h"
#include "core/loaders/tables/lists.h"

enum {
    MARK_POINT = 1,
    MARK_COMMA = 2,
    MARK_EITHER = MARK_POINT | MARK_COMMA
};

static const char *check_date_format(const json_t *value)
{
    enum date_order order;
    const char *format = json_string_value(value);
    return date_order_of_format(format, &order) || strcmp(format, "serial") == 0 ||
                   strcmp(format, "epoch") == 0
               ? NULL
               : "a format with a day, a month and a year, such as \"%d/%m/%Y\" or \"MM/DD/YYYY\"; "
                 "or \"serial\" or \"epoch\"";
}

const struct option date_format_option = {
    .name = "date_format",
    .type = OPTION_STRING,
    .help = "The order of day, month and year, such as \"%d/%m/%Y\" or \"MM/DD/YYYY\". Needed only "
            "where no cell shows it. With \"serial\", numbers are a spreadsheet's days, and with "
            "\"epoch\" they count from 1970.",
    .check = check_date_format,
};

static const char *check_timezone(const json_t *value)
{
    struct time_zone zone;
    return time_zone_find(json_string_value(value), &zone)
               ? NULL
               : "a zone of the tz database, such as \"Europe/Paris\" or \"UTC\"";
}

const struct option timezone_option = {
    .name = "timezone",
    .type = OPTION_STRING,
    .help =
        "The zone of times that are written without one, such as \"Europe/Paris\". They are UTC "
        "by default, but beside times that have a zone this is required.",
    .check = check_timezone,
};

static unsigned stated_mark(const struct table_reader *reader)
{
    int choice = config_choice(reader->options, &decimal_option);
    return choice < 0 ? MARK_EITHER : 1U << choice;
}

void cell_locale_start(struct cell_locale *locale, struct table_input *input, struct arena *scratch)
{
    const struct table_reader *reader = &input->reader;
    const char *format = config_get(reader->options, &date_format_option)->text;
    const char *zone = config_get(reader->options, &timezone_option)->text;
    enum date_order order;
    bool has_order = format && date_order_of_format(format, &order);
    *locale = (struct cell_locale){
        .input = input,
        .scratch = scratch,
        .counts_days = format && strcmp(format, "serial") == 0,
        .is_date_format_stated = format,
        .has_date_order = has_order,
        /* One job may have a CSV with decimal commas and JSON beside it. */
        .possible.marks =
            reader->decimal_hint == HINT_OWN_NUMBERS ? MARK_EITHER : stated_mark(reader),
        .possible.date_orders = has_order ? 1U << order : DATE_ANY_ORDER,
    };
    locale->has_zone = zone && time_zone_find(zone, &locale->zone);
}

union cell_value {
    double number;
    int64_t time;
};

/* A cell's value under each decimal mark, or each order of day, month and year. */
struct cell_candidates {
    unsigned valid;
    union cell_value values[DATE_ORDER_COUNT];
    bool is_local, is_zoned, is_count;
};

static struct cell_candidates same_in_every_format(union cell_value value)
{
    return (struct cell_candidates){DATE_ANY_ORDER, .values = {value, value, value}};
}

static bool read_plain(struct text cell, char point, double *value)
{
    const char *end = cell.data + cell.size;
    return cell.size && number_scan(cell.data, end, point, value) == end;
}

static struct cell_candidates read_number(const struct input_column *column, struct text cell)
{
    struct cell_candidates candidates = {0};
    double number = NAN;
    if (column->request.type == VALUE_NUMBER_LIST || column->request.element) {
        return is_missing_marker(cell) && column->request.element
                   ? same_in_every_format((union cell_value){number})
                   : candidates;
    }
    if (is_missing_marker(cell) ||
        (column->request.takes_booleans && table_read_boolean(cell, &number))) {
        return same_in_every_format((union cell_value){number});
    }
    candidates.valid |=
        locale_number_parse(cell, '.', &candidates.values[0].number) ? MARK_POINT : 0;
    candidates.valid |=
        locale_number_parse(cell, ',', &candidates.values[1].number) ? MARK_COMMA : 0;
    return candidates;
}

/* Whether Z, UTC, GMT or an offset follows the time of day. */
static bool names_zone(struct text cell)
{
    const char *colon = memchr(cell.data, ':', cell.size);
    bool found = false;
    for (const char *at = colon; colon && at < cell.data + cell.size; at++) {
        found |= *at == '+' || *at == '-' || (*at | 0x20) == 'z' || *at == 'U' || *at == 'G';
    }
    return found;
}

/* Until its column's largest is known, an epoch number is kept as a double among the times. The two
 * cannot be confused: times are below 2^59, and the bits of such a double are not. */
static bool is_pending_epoch(int64_t time)
{
    return time != TIME_ABSENT && llabs(time) >= INT64_C(1) << 59;
}

static bool read_count(const struct cell_locale *locale, double number, union cell_value *value)
{
    if (locale->counts_days) {
        return timestamp_of_serial(number, &value->time);
    }
    value->number = fabs(number) < 1e-100 ? 0 : number;
    return fabs(number) < 3e20;
}

static struct cell_candidates read_written_time(const struct cell_locale *locale, unsigned orders,
                                                struct text cell)
{
    union cell_value value;
    double number;
    int64_t times[DATE_ORDER_COUNT] = {0};
    struct cell_candidates candidates = {0};
    if (timestamp_parse(cell, &value.time) ||
        (locale->has_date_order &&
         locale_date_parse_digits(cell, (enum date_order)__builtin_ctz(orders), &value.time))) {
        bool is_zoned = names_zone(cell);
        return (struct cell_candidates){
            DATE_ANY_ORDER, {value, value, value}, .is_local = !is_zoned, .is_zoned = is_zoned};
    }
    if (is_missing_marker(cell)) {
        return same_in_every_format((union cell_value){.time = TIME_ABSENT});
    }
    if (read_plain(cell, '.', &number) || read_plain(cell, ',', &number)) {
        candidates = read_count(locale, number, &value) ? same_in_every_format(value) : candidates;
        candidates.is_count = true;
    } else {
        candidates.valid = locale_date_parse(cell, DATE_ANY_ORDER, times);
        for (size_t order = 0; order < DATE_ORDER_COUNT; order++) {
            candidates.values[order].time = times[order];
        }
    }
    candidates.is_zoned = candidates.is_count ? !locale->counts_days : names_zone(cell);
    candidates.is_local = !candidates.is_zoned;
    return candidates;
}

static struct cell_candidates read_time(const struct cell_locale *locale, unsigned orders,
                                        struct text cell)
{
    struct cell_candidates candidates = read_written_time(locale, orders, cell);
    for (unsigned order = 0; candidates.is_local && locale->has_zone && order < DATE_ORDER_COUNT;
         order++) {
        if (candidates.valid >> order & 1 &&
            !time_zone_resolve(locale->zone, &candidates.values[order].time)) {
            candidates.valid =
                orders >> order & 1 && order != DATE_YMD ? 0 : candidates.valid & ~(1U << order);
        }
    }
    return candidates;
}

static unsigned *possible_for(struct possible_formats *possible, const struct input_column *column)
{
    return column->request.type == VALUE_TIME ? &possible->date_orders : &possible->marks;
}

static struct cell_candidates read_cell(const struct cell_locale *locale, unsigned possible,
                                        const struct input_column *column, struct text cell)
{
    return column->request.type == VALUE_TIME ? read_time(locale, possible, cell)
                                              : read_number(column, cell);
}

/* Gives the cell's value in the first of the formats `among`, which is not empty. Returns whether
 * the other formats give the same value. */
static bool one_value(const struct cell_candidates *candidates, unsigned among,
                      union cell_value *value)
{
    *value = candidates->values[__builtin_ctz(among)];
    bool same = true;
    for (unsigned i = 0; i < DATE_ORDER_COUNT; i++) {
        same &= !(among >> i & 1) || candidates->values[i].time == value->time;
    }
    return same;
}

static void add_note(struct cell_parser *parser, struct cell_run run, size_t index,
                     struct text cell, bool is_assumed)
{
    struct arena *arena = parser->locale->scratch;
    struct cell_note note = {run.column, run.first_row + index, text_copy(arena, cell),
                             parser->note_count, is_assumed};
    if (note.text.data &&
        ARRAY_RESERVE(arena, parser->notes, parser->note_capacity, parser->note_count + 1)) {
        parser->notes[parser->note_count++] = note;
    } else {
        parser->lacked_memory = true;
    }
}

/* Gives a cell's value, and notes the cell if need be. False if no possible format fits it. */
static bool take_candidates(struct cell_parser *parser, struct cell_run run, size_t index,
                            const struct cell_candidates *candidates, union cell_value *value)
{
    unsigned *possible = possible_for(&parser->possible, run.column);
    unsigned left = candidates->valid & *possible;
    if (!left || !one_value(candidates, left, value) || left != *possible) {
        add_note(parser, run, index, run.cells->texts[index], false);
    }
    *possible = left ? left : *possible;
    return left;
}

/* Whether a plain number's mark could also separate thousands, as in 1.234. */
static bool may_be_grouped(struct text cell, char mark)
{
    size_t sign = cell.data[0] == '-' || cell.data[0] == '+';
    return cell.size - sign >= 5 && cell.size - sign <= 7 && cell.data[cell.size - 4] == mark &&
           cell.data[sign] != '0';
}

static void read_elements(struct cell_run run, double *numbers)
{
    size_t element = run.column->request.element - 1;
    for (size_t i = 0, size; i < run.count; i++) {
        if (!number_list_parse(run.cells->texts[i], element, &numbers[i], 1, &size) ||
            size <= element) {
            numbers[i] = NAN;
        }
    }
}

void cells_read_numbers(struct cell_parser *parser, struct cell_run run, double *numbers)
{
    const struct text *cells = run.cells->texts;
    if (!cells) {
        memcpy(numbers, run.cells->numbers, run.count * sizeof *numbers);
        return;
    }
    enum decimal_hint hint = parser->locale->input->reader.decimal_hint;
    unsigned marks = parser->possible.marks;
    char mark = marks == MARK_COMMA || (marks == MARK_EITHER && hint == HINT_COMMA) ? ',' : '.';
    bool is_element = run.column->request.element;
    if (is_element) {
        read_elements(run, numbers);
    }
    bool has_unusual = is_element || number_batch_scan(cells, run.count, mark, numbers);
    for (size_t i = 0; i < run.count && (has_unusual || marks == MARK_EITHER); i++) {
        double number = numbers[i];
        if (!isnan(number)) {
            /* A plain number needs a second look only while the mark is in doubt. */
            bool is_grouped = !is_element && marks == MARK_EITHER && may_be_grouped(cells[i], mark);
            if (is_element || parser->possible.marks == (mark == '.' ? MARK_POINT : MARK_COMMA) ||
                (!is_grouped && !(fabs(number) < 0x1p52 && number != (double)(int64_t)number))) {
                continue;
            }
            if (is_grouped && hint != HINT_COMMA && hint != HINT_SEMICOLONS) {
                if (!parser->has_assumed) {
                    add_note(parser, run, i, cells[i], true);
                }
                parser->has_assumed = true;
                continue;
            }
        }
        struct cell_candidates candidates = read_number(run.column, cells[i]);
        union cell_value value;
        if (!take_candidates(parser, run, i, &candidates, &value)) {
            return;
        }
        numbers[i] = value.number;
        unsigned currencies = locale_currencies_in(cells[i]);
        if (currencies & ~run.column->currencies) {
            run.column->currencies |= currencies;
        }
    }
}

void cells_read_lists(struct cell_parser *parser, struct cell_run run, size_t list_size,
                      double *numbers)
{
    for (size_t i = 0, size; i < run.count; i++) {
        if (!number_list_parse(run.cells->texts[i], 0, numbers + i * list_size, list_size, &size) ||
            size != list_size) {
            add_note(parser, run, i, run.cells->texts[i], false);
            return;
        }
    }
}

static void note_zone(struct cell_parser *parser, struct cell_run run, size_t index, bool is_zoned)
{
    struct cell_address *first = is_zoned ? &parser->first_zoned_time : &parser->first_local_time;
    if (!first->column) {
        *first = (struct cell_address){run.column, run.first_row + index};
    }
}

static void take_typed_times(struct cell_parser *parser, struct cell_run run, int64_t *times)
{
    const struct cell_locale *locale = parser->locale;
    for (size_t i = 0; i < run.count; i++) {
        times[i] = run.cells->times[i];
        if (times[i] == TIME_ABSENT) {
            continue;
        }
        if (is_pending_epoch(times[i])) {
            add_note(parser, run, i, TEXT("a year out of range"), false);
            return;
        }
        if (!run.cells->has_zone && locale->has_zone &&
            !time_zone_resolve(locale->zone, &times[i])) {
            struct timestamp_text local = timestamp_format(run.cells->times[i]);
            add_note(parser, run, i, (struct text){local.text, strlen(local.text) - 1}, false);
            return;
        }
        note_zone(parser, run, i, run.cells->has_zone);
    }
}

/* Dates repeat from one series to the next. Gives each cell an earlier one that equals it, if a
 * hash finds one, or else itself. */
static void find_repeats(const struct text *cells, size_t count, uint16_t *originals)
{
    uint16_t seen[4 * BATCH_ROW_LIMIT] = {0};
    for (size_t i = 0; i < count; i++) {
        uint16_t *earlier = &seen[hash_text(cells[i], 0) % COUNT_OF(seen)];
        originals[i] = *earlier = text_equal(cells[*earlier], cells[i]) ? *earlier : (uint16_t)i;
    }
}

void cells_read_times(struct cell_parser *parser, struct cell_run run, int64_t *times,
                      struct number_range *epochs)
{
    const struct cell_locale *locale = parser->locale;
    const struct text *cells = run.cells->texts;
    if (!cells) {
        take_typed_times(parser, run, times);
        return;
    }
    double numbers[BATCH_ROW_LIMIT];
    uint16_t originals[BATCH_ROW_LIMIT];
    bool is_settled[BATCH_ROW_LIMIT] = {0}; /* read, with no note */
    bool are_epochs =
        !locale->has_date_order && !locale->counts_days && read_plain(cells[0], '.', numbers);
    if (are_epochs) {
        number_batch_scan(cells, run.count, '.', numbers);
    } else {
        find_repeats(cells, run.count, originals);
    }
    for (size_t i = 0; i < run.count; i++) {
        size_t original = are_epochs ? i : originals[i];
        if (is_settled[original]) {
            times[i] = times[original];
            continue;
        }
        size_t notes = parser->note_count;
        union cell_value value;
        bool is_epoch = are_epochs && read_count(locale, numbers[i], &value);
        bool is_zoned = is_epoch;
        if (!is_epoch) {
            struct cell_candidates candidates =
                read_time(locale, parser->possible.date_orders, cells[i]);
            if (!take_candidates(parser, run, i, &candidates, &value)) {
                return;
            }
            is_zoned = candidates.is_zoned;
            is_epoch = is_zoned && candidates.is_count;
        }
        if (is_epoch) {
            epochs->least = MIN(fabs(value.number), epochs->least);
            epochs->greatest = MAX(fabs(value.number), epochs->greatest);
        }
        if (value.time != TIME_ABSENT) {
            note_zone(parser, run, i, is_zoned);
        }
        times[i] = value.time;
        is_settled[i] = notes == parser->note_count;
    }
}

static void explain_wrong_cell(const struct cell_locale *locale, struct cell_note note,
                               unsigned valid, struct error *error)
{
    struct column_request request = note.column->request;
    struct text cell = note.text;
    if (request.element || request.type == VALUE_NUMBER_LIST) {
        error_set(error, ERROR_INPUT, "expected a list of numbers %s, found \"%.*s\"",
                  request.element ? "that has this element" : "as long as the others",
                  TEXT_ARGS(cell));
    } else if (request.type == VALUE_NUMBER && valid) {
        error_set(error, ERROR_INPUT,
                  "\"%.*s\" has the decimal mark \"%c\", but other cells or the field \"decimal\" "
                  "say that it is \"%c\"",
                  TEXT_ARGS(cell), ".,"[valid == MARK_COMMA], ",."[valid == MARK_COMMA]);
    } else if (request.type == VALUE_NUMBER) {
        error_set(error, ERROR_INPUT, "expected a number, found \"%.*s\"%s", TEXT_ARGS(cell),
                  number_list_parse(cell, 0, NULL, 0, &(size_t){0})
                      ? "; map one element of a list in \"columns\", as in \"name[1]\""
                      : "");
    } else if (read_written_time(locale, locale->possible.date_orders, cell).valid &
               locale->possible.date_orders) {
        error_set(error, ERROR_INPUT,
                  "the clocks of the \"timezone\" skipped \"%.*s\" or showed it twice; write the "
                  "time with its offset",
                  TEXT_ARGS(cell));
    } else {
        error_set(error, ERROR_INPUT,
                  valid ? "\"%.*s\" has its day, month and year in another order than other cells "
                          "or the field \"date_format\" have"
                        : "expected a time, such as 2026-03-14T09:30:00Z or seconds since 1970, "
                          "found \"%.*s\"",
                  TEXT_ARGS(cell));
    }
}

static int compare_notes(const void *first, const void *second)
{
    const struct cell_note *a = first, *b = second;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->order > b->order) - (a->order < b->order);
}

static bool apply_note(struct cell_locale *locale, struct cell_note note, struct error *error)
{
    if (note.is_assumed) {
        locale->first_assumed = locale->first_assumed.column ? locale->first_assumed : note;
        return true;
    }
    unsigned *possible = possible_for(&locale->possible, note.column);
    struct cell_candidates candidates = read_cell(locale, *possible, note.column, note.text);
    if (!(candidates.valid & *possible)) {
        explain_wrong_cell(locale, note, candidates.valid, error);
        struct column column = {.name = note.column->name, .places = &locale->input->places};
        return table_blame_cell_in_input(&column, note.row, error);
    }
    *possible &= candidates.valid;
    if (!ARRAY_RESERVE(locale->scratch, locale->ambiguous, locale->ambiguous_capacity,
                       locale->ambiguous_count + 1)) {
        return FAIL_MEMORY(error);
    }
    locale->ambiguous[locale->ambiguous_count++] = note;
    return true;
}

static void keep_first(struct cell_address *kept, struct cell_address own, size_t first_row)
{
    if (!kept->column) {
        *kept = (struct cell_address){own.column, first_row + own.row};
    }
}

bool cell_locale_merge_notes(struct cell_locale *locale, struct cell_parser *parser,
                             struct error *error)
{
    struct table_input *input = locale->input;
    if (parser->note_count > 1) {
        qsort(parser->notes, parser->note_count, sizeof *parser->notes, compare_notes);
    }
    for (size_t i = 0; i < parser->note_count; i++) {
        parser->notes[i].row += input->row_count;
        if (!apply_note(locale, parser->notes[i], error)) {
            return false;
        }
    }
    keep_first(&input->first_local_time, parser->first_local_time, input->row_count);
    keep_first(&input->first_zoned_time, parser->first_zoned_time, input->row_count);
    parser->note_count = 0;
    parser->possible = locale->possible;
    return true;
}

static bool refuse_ambiguous(const struct cell_locale *locale, struct cell_note note,
                             struct error *error)
{
    error_set(error, ERROR_INPUT,
              note.column->request.type == VALUE_TIME
                  ? "\"%.*s\" is more than one date, and no other cell shows the order: set "
                    "\"date_format\", such as \"%%d/%%m/%%Y\" or \"%%m/%%d/%%Y\""
                  : "the mark in \"%.*s\" may be a decimal mark or separate thousands: set "
                    "\"decimal\" to \".\" or \",\"",
              TEXT_ARGS(note.text));
    return table_input_blame(locale->input, (struct cell_address){note.column, note.row}, error);
}

/* Whether a number's digits spell a date, as in 202603, 20260314 or 20260314090000. */
static bool spells_date(double number)
{
    struct number_text digits = number_exact(number);
    size_t size = strlen(digits.text);
    if (size == 6 || size == 10) {
        memcpy(digits.text + size, size == 6 ? "01" : "00", 3);
    }
    bool is_date = false;
    for (enum date_order order = size == 8 ? 0 : DATE_YMD; order < DATE_ORDER_COUNT; order++) {
        int64_t time;
        is_date |= locale_date_parse_digits(text_of(digits.text), order, &time) && time >= 0 &&
                   time < INT64_C(4102444800) * MICROSECONDS_PER_SECOND;
    }
    return is_date;
}

/* Epoch numbers take their unit from the largest in the column. */
static bool finish_epochs(const struct cell_locale *locale, struct input_column *column,
                          struct error *error)
{
    struct number_range range = column->range;
    for (size_t row = 0; row < locale->input->row_count; row++) {
        union cell_value value = {.time = column->times[row]};
        if (is_pending_epoch(value.time)) {
            timestamp_of_epoch(value.number, range.greatest, &column->times[row]);
        }
    }
    /* A spreadsheet's day numbers from 1954 to 2119 would be a few hours of 1 January 1970. */
    bool may_be_days = range.least >= 20000 && range.greatest < 80000;
    return locale->is_date_format_stated || locale->input->times_only_order ||
           !(may_be_days || (spells_date(range.least) && spells_date(range.greatest))) ||
           FAIL(error,
                "%s: the times in the column \"%.160s\", such as %s, may count from 1970 or be %s: "
                "set \"date_format\" to %s, or to \"epoch\" if they do count from 1970",
                locale->input->places.input, column->name, number_exact(range.least).text,
                may_be_days ? "a spreadsheet's day numbers" : "the digits of dates",
                may_be_days ? "\"serial\"" : "their order, such as \"YYYYMMDD\"");
}

bool cell_locale_finish(struct cell_locale *locale, struct error *error)
{
    struct table_input *input = locale->input;
    if (locale->possible.marks == MARK_COMMA && locale->first_assumed.column) {
        return refuse_ambiguous(locale, locale->first_assumed, error);
    }
    input->point = locale->possible.marks == MARK_COMMA ? ',' : '.';
    if (locale->possible.marks == MARK_EITHER) {
        locale->possible.marks =
            input->reader.decimal_hint == HINT_POINT ? MARK_POINT : stated_mark(&input->reader);
    }
    for (size_t i = 0; i < locale->ambiguous_count; i++) {
        struct cell_note note = locale->ambiguous[i];
        unsigned possible = *possible_for(&locale->possible, note.column);
        struct cell_candidates candidates = read_cell(locale, possible, note.column, note.text);
        union cell_value value;
        if (!one_value(&candidates, possible, &value)) {
            return refuse_ambiguous(locale, note, error);
        }
        if (memcmp(&note.column->times[note.row], &value.time, sizeof value) != 0) {
            memcpy(&note.column->times[note.row], &value, sizeof value);
            note.column->range.has_missing = true; /* so that it is measured again */
        }
    }
    for (size_t i = 0; i < input->column_count; i++) {
        struct input_column *column = input->columns[i];
        if (column->request.type == VALUE_NUMBER && column->range.has_missing) {
            column->range = NUMBER_RANGE_EMPTY;
            number_range_add(&column->range, column->numbers, input->row_count);
        } else if (column->request.type == VALUE_TIME && column->range.greatest >= 0 &&
                   !finish_epochs(locale, column, error)) {
            return false;
        }
    }
    return true;
}

bool cells_names_as_times(struct table_input *input, const struct input_column *column,
                          int64_t *times)
{
    struct cell_locale locale;
    cell_locale_start(&locale, input, NULL);
    unsigned possible = locale.possible.date_orders;
    bool has_local = false, has_zoned = false;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < column->names.count; i++) {
            struct cell_candidates candidates =
                read_time(&locale, possible, column->names.texts[i]);
            union cell_value value;
            possible &= candidates.valid;
            if (!possible || candidates.is_count || !(candidates.is_local || candidates.is_zoned) ||
                (!one_value(&candidates, possible, &value) && pass)) {
                return false;
            }
            times[i] = value.time;
            has_local |= candidates.is_local;
            has_zoned |= candidates.is_zoned;
        }
    }
    keep_first(&input->first_local_time, (struct cell_address){has_local ? column : NULL, 0}, 0);
    keep_first(&input->first_zoned_time, (struct cell_address){has_zoned ? column : NULL, 0}, 0);
    return true;
}

static double read_comparable(struct text cell)
{
    double number;
    int64_t time;
    if (timestamp_parse(cell, &time)) {
        return (double)time / MICROSECONDS_PER_SECOND;
    }
    if (read_plain(cell, '.', &number) || table_read_boolean(cell, &number) ||
        locale_number_parse(cell, ',', &number) || locale_number_parse(cell, '.', &number)) {
        if (!(fabs(number) >= 0x1p53)) {
            return number + 0.0;
        }
    } else if (is_missing_marker(cell)) {
        return NAN;
    }
    char lower[256];
    size_t size = MIN(cell.size, sizeof lower);
    for (size_t i = 0; i < size; i++) {
        lower[i] = (char)ascii_lower(cell.data[i]);
    }
    uint64_t rest = hash_text((struct text){cell.data + size, cell.size - size}, 0);
    return 0x1p100 * (double)(1 + (hash_text((struct text){lower, size}, rest) >> 12));
}

void cells_read_comparables(const struct text *cells, size_t count, double *numbers)
{
    uint16_t originals[BATCH_ROW_LIMIT];
    find_repeats(cells, count, originals);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = originals[i] < i ? numbers[originals[i]] : read_comparable(cells[i]);
    }
}
