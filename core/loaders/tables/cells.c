#include "core/loaders/tables/cells.h"

#include <math.h>
#include <sys/param.h>

#include "core/base/locale_number.h"
#include "core/base/number.h"
#include "core/base/number_batch.h"
#include "core/data/table.h"
#include "core/formats/tables/rows.h"

static char other_point(char point)
{
    return point == '.' ? ',' : '.';
}

static bool read_plain(struct text cell, char point, double *value)
{
    const char *end = cell.data + cell.size;
    return cell.size && number_scan(cell.data, end, point, value) == end;
}

/* Notes what a number that was read with the assumed mark says about that mark. */
static void weigh_number(struct text cell, double value, char point, size_t index,
                         struct evidence *evidence, struct findings *findings)
{
    double other;
    if (!locale_number_parse(cell, other_point(point), &other)) {
        evidence->point_proven = true;
    } else if (other != value && index < findings->doubtful) {
        findings->doubtful = index;
    }
}

static void refuse_number(struct text cell, char point, struct findings *findings,
                          struct error *error)
{
    double value;
    findings->other_point = locale_number_parse(cell, other_point(point), &value);
    if (findings->other_point) {
        error_set(error, ERROR_INPUT,
                  "\"%.*s\" has the decimal mark \"%c\", but other cells or the field \"decimal\" "
                  "say that it is \"%c\"",
                  TEXT_ARGS(cell), other_point(point), point);
    } else {
        error_set(error, ERROR_INPUT, "expected a number, found \"%.*s\"", TEXT_ARGS(cell));
    }
}

struct findings cells_read_numbers(const struct text *cells, size_t count,
                                   const struct assumptions *assumed, struct evidence *evidence,
                                   double *numbers, struct error *error)
{
    struct findings findings = {.refused = CELL_NONE, .doubtful = CELL_NONE};
    const char point = assumed->point;
    bool has_unusual = number_batch_scan(cells, count, point, numbers);
    for (size_t i = 0; has_unusual && i < count; i++) {
        if (!isnan(numbers[i])) {
            continue;
        }
        if (is_missing_marker(cells[i])) {
            numbers[i] = NAN;
        } else if (!locale_number_parse(cells[i], point, &numbers[i])) {
            refuse_number(cells[i], point, &findings, error);
            findings.refused = i;
            return findings;
        } else if (!assumed->point_settled && !evidence->point_proven) {
            weigh_number(cells[i], numbers[i], point, i, evidence, &findings);
        }
    }
    for (size_t i = 0; i < count && !assumed->point_settled && !evidence->point_proven; i++) {
        if (fabs(numbers[i]) < 0x1p52 && numbers[i] != (double)(int64_t)numbers[i]) {
            struct findings unasked = {.doubtful = CELL_NONE};
            weigh_number(cells[i], numbers[i], point, i, evidence,
                         assumed->plain_is_doubtful ? &findings : &unasked);
        }
    }
    return findings;
}

static bool read_epoch(double number, struct epoch_range *epochs, int64_t *time)
{
    double size = fabs(number);
    epochs->least = MIN(size, epochs->least);
    epochs->greatest = MAX(size, epochs->greatest);
    return timestamp_of_epoch(number, epochs->assumed > 0 ? epochs->assumed : size, time);
}

/* Spreadsheets keep times to the millisecond. */
static bool read_serial(double days, int64_t *time)
{
    const double days_before_1970 = 25569;
    return timestamp_of_epoch(round((days - days_before_1970) * 86400e3) / 1e3, 0, time);
}

static bool read_counted(double number, const struct assumptions *assumed,
                         struct epoch_range *epochs, int64_t *time)
{
    return assumed->counts_days ? read_serial(number, time) : read_epoch(number, epochs, time);
}

static bool read_date(struct text cell, unsigned allowed, struct evidence *evidence, int64_t *time,
                      bool *doubtful)
{
    int64_t timestamps[DATE_ORDER_COUNT];
    unsigned orders = locale_date_parse(cell, allowed, timestamps);
    if (!orders) {
        return false;
    }
    *time = timestamps[__builtin_ctz(orders)];
    evidence->orders_refuted |= ~orders;
    for (int order = 0; order < DATE_ORDER_COUNT; order++) {
        if (orders >> order & 1 && timestamps[order] != *time) {
            evidence->orders_differing |= 1U << order;
            *doubtful = true;
        }
    }
    return true;
}

static bool read_time(struct text cell, const struct assumptions *assumed,
                      struct evidence *evidence, struct epoch_range *epochs, int64_t *time,
                      bool *doubtful)
{
    double number;
    if (timestamp_parse(cell, time) ||
        (assumed->date_order_stated &&
         locale_date_parse_digits(cell, (enum date_order)__builtin_ctz(assumed->date_orders),
                                  time))) {
        return true;
    }
    if ((read_plain(cell, '.', &number) ||
         (assumed->point == ',' && read_plain(cell, ',', &number))) &&
        !isnan(number)) {
        return read_counted(number, assumed, epochs, time);
    }
    if (read_date(cell, assumed->date_orders, evidence, time, doubtful)) {
        return true;
    }
    *time = TIME_ABSENT;
    return is_missing_marker(cell);
}

static void refuse_time(struct text cell, struct findings *findings, struct error *error)
{
    int64_t timestamps[DATE_ORDER_COUNT];
    double number;
    findings->other_point = read_plain(cell, ',', &number) && !read_plain(cell, '.', &number);
    error_set(error, ERROR_INPUT,
              locale_date_parse(cell, DATE_ANY_ORDER, timestamps)
                  ? "\"%.*s\" has its day, month and year in another order than other cells or the "
                    "field \"date_format\" have"
                  : "expected a time, such as 2026-03-14T09:30:00Z or seconds since 1970, found "
                    "\"%.*s\"",
              TEXT_ARGS(cell));
}

struct findings cells_read_times(const struct text *cells, size_t count,
                                 const struct assumptions *assumed, struct evidence *evidence,
                                 struct epoch_range *epochs, int64_t *times, struct error *error)
{
    struct findings findings = {.refused = CELL_NONE, .doubtful = CELL_NONE};
    double numbers[ROWS_BATCH_LIMIT];
    bool are_numbers = !assumed->date_order_stated && read_plain(cells[0], '.', numbers);
    if (are_numbers) {
        number_batch_scan(cells, count, '.', numbers);
    }
    for (size_t i = 0; i < count; i++) {
        if (are_numbers && !isnan(numbers[i]) &&
            read_counted(numbers[i], assumed, epochs, &times[i])) {
            continue;
        }
        bool doubtful = false;
        if (!read_time(cells[i], assumed, evidence, epochs, &times[i], &doubtful)) {
            refuse_time(cells[i], &findings, error);
            findings.refused = i;
            break;
        }
        findings.doubtful = doubtful && i < findings.doubtful ? i : findings.doubtful;
    }
    return findings;
}
