/* An input is read under the likeliest assumptions about its spellings, and read again in the few
 * cases where its cells prove those wrong. */
#include "core/loaders/tables/part.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/loaders/tables/filling.h"

#define SERIAL_FORMAT "serial"

static const char *check_date_format(const json_t *value)
{
    enum date_order order;
    const char *format = json_string_value(value);
    return date_order_of_format(format, &order) || strcmp(format, SERIAL_FORMAT) == 0
               ? NULL
               : "a format with a day, a month and a year, such as \"%d/%m/%Y\" or \"MM/DD/YYYY\"; "
                 "or \"serial\"";
}

const struct option date_format_option = {
    .name = "date_format",
    .type = OPTION_STRING,
    .help = "The order of day, month and year, such as \"%d/%m/%Y\" or \"MM/DD/YYYY\". Needed only "
            "where no cell shows it. With \"serial\", numbers are a spreadsheet's days.",
    .check = check_date_format,
};

struct field *part_field(struct arena *arena, struct part *part, size_t index, enum field_kind kind)
{
    if (!part->by_column) {
        part->by_column = arena_alloc(arena, part->rows.name_count, sizeof *part->by_column);
    }
    if (!part->by_column || part->by_column[index][kind]) {
        return part->by_column ? part->by_column[index][kind] : NULL;
    }
    struct field *field = ARENA_NEW(arena, struct field, 1);
    if (!field ||
        !ARRAY_RESERVE(arena, part->fields, part->field_capacity, part->field_count + 1)) {
        return NULL;
    }
    *field = (struct field){.kind = kind, .index = index, .name = part->rows.names[index].data};
    part->fields[part->field_count++] = part->by_column[index][kind] = field;
    return field;
}

VECTORISED static bool holds_all(double least, double greatest, const double *numbers, size_t count)
{
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= !((numbers[i] >= least) & (numbers[i] <= greatest));
    }
    return !outside;
}

void number_range_add(struct number_range *range, const double *numbers, size_t count)
{
    struct number_range own = *range;
    /* A range soon stops growing. */
    if (holds_all(own.least, own.greatest, numbers, count)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        own.least = MIN(numbers[i], own.least);
        own.greatest = MAX(numbers[i], own.greatest);
        own.has_gaps |= isnan(numbers[i]);
    }
    *range = own;
}

static struct assumptions first_assumptions(const struct rows *rows)
{
    /* One job may have a CSV with decimal commas and JSON beside it. */
    const char *point = rows->point_hint == HINT_OWN_NUMBERS
                            ? NULL
                            : config_get(rows->options, &decimal_option)->text;
    const char *format = config_get(rows->options, &date_format_option)->text;
    enum date_order order;
    bool has_order = format && date_order_of_format(format, &order);
    return (struct assumptions){
        .point = (char)(point ? *point : '.'),
        .point_settled = point,
        .plain_is_doubtful = rows->point_hint == HINT_COMMA,
        .date_orders = has_order ? 1U << order : DATE_ANY_ORDER,
        .date_order_stated = has_order,
        .counts_days = format && strcmp(format, SERIAL_FORMAT) == 0,
    };
}

/* Each of these is true if the input must be read again. */
static bool settle_epochs(struct epoch_range *epochs, size_t count)
{
    bool again = false;
    for (struct epoch_range *own = epochs; own < epochs + count; own++) {
        int64_t by_least;
        int64_t by_greatest;
        if (own->assumed == 0 && own->least < own->greatest &&
            timestamp_of_epoch(1000, own->least, &by_least) &&
            timestamp_of_epoch(1000, own->greatest, &by_greatest) && by_least != by_greatest) {
            own->assumed = own->greatest;
            again = true;
        }
    }
    return again;
}

static bool settle_dates(struct assumptions *assumed, struct filling_report *report)
{
    unsigned left = assumed->date_orders & ~report->evidence.orders_refuted;
    if (left & (left - 1)) {
        report->doubtful_date.made &= (left & report->evidence.orders_differing) != 0;
        return false;
    }
    report->doubtful_date.made = false;
    /* With no order left, any one leads to a cell that contradicts it. */
    assumed->date_orders = left ? left : 1U << DATE_DMY;
    return !left || left & report->evidence.orders_differing;
}

/* A spreadsheet's day numbers from 1954 to 2119 would be a few hours of 1 January 1970. */
static void warn_of_serial_dates(const struct context *context, const struct part *part,
                                 const struct epoch_range *epochs)
{
    for (size_t i = 0; i < part->field_count; i++) {
        if (epochs[i].least >= 20000 && epochs[i].least <= epochs[i].greatest &&
            epochs[i].greatest < 80000) {
            context_warn(
                context, WARNING_SERIAL_DATES,
                "%s: the column \"%.160s\" was read as seconds; if it holds a spreadsheet's "
                "day numbers, set \"date_format\" to \"serial\"",
                part->places.input, part->fields[i]->name);
        }
    }
}

static bool judge_doubts(const struct part *part, const struct filling_report *report,
                         struct error *error)
{
    bool number = report->doubtful_number.made && !report->evidence.point_proven &&
                  part->rows.point_hint != HINT_POINT;
    if (number || report->doubtful_date.made) {
        *error = number ? report->doubtful_number.error : report->doubtful_date.error;
        return false;
    }
    return true;
}

struct attempts {
    struct assumptions assumed;
    struct epoch_range *epochs;
    struct filling_report report;
    struct remark first_comma;
};

/* After a failed pass. Where cells disagree on the mark, the later one is blamed. */
static bool settle_point(struct attempts *attempts, struct error *error)
{
    const struct remark *other = &attempts->report.other_point;
    if (!other->made || error->kind != ERROR_INPUT) {
        return false;
    }
    if (attempts->assumed.point_settled) {
        if (attempts->first_comma.made && attempts->first_comma.slot > other->slot) {
            *error = attempts->first_comma.error;
        }
        return false;
    }
    attempts->first_comma = *other;
    attempts->assumed.point = ',';
    attempts->assumed.point_settled = true;
    return true;
}

bool part_read(const struct context *context, struct arena *scratch, struct part *part,
               struct error *error)
{
    struct attempts attempts = {
        .assumed = first_assumptions(&part->rows),
        .epochs = ARENA_NEW(scratch, struct epoch_range, part->field_count),
    };
    if (!attempts.epochs) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < part->field_count; i++) {
        attempts.epochs[i].least = INFINITY;
    }
    for (;;) {
        struct context pass;
        if (!context_with_scratch(context, &pass, error)) {
            return false;
        }
        if (filling_run(&pass, scratch, part, &attempts.assumed, attempts.epochs, &attempts.report,
                        error)) {
            bool epochs_changed = settle_epochs(attempts.epochs, part->field_count);
            if (!settle_dates(&attempts.assumed, &attempts.report) && !epochs_changed) {
                part->point = attempts.assumed.point;
                part->was_read = true;
                warn_of_serial_dates(context, part, attempts.epochs);
                return judge_doubts(part, &attempts.report, error);
            }
        } else if (error->kind == ERROR_INPUT &&
                   evidence_overturns_dates(attempts.report.evidence)) {
            settle_dates(&attempts.assumed, &attempts.report);
        } else if (!settle_point(&attempts, error)) {
            return false;
        }
        arena_destroy(pass.arena);
    }
}
