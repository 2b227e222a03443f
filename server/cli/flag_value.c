#include "server/cli/flag_value.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "core/base/number.h"

struct flag_unit {
    const char *suffix;
    double factor;
};

/* Ascending, so that the last unit that divides an amount is the best one to print it in. */
static const struct flag_unit no_units[] = {{"", 1}, {0}};
static const struct flag_unit byte_units[] = {
    {"B", 1},        {"", 1},       {"kB", 1e3},     {"K", 0x1p10},   {"KiB", 0x1p10},
    {"MB", 1e6},     {"M", 0x1p20}, {"MiB", 0x1p20}, {"GB", 1e9},     {"G", 0x1p30},
    {"GiB", 0x1p30}, {"TB", 1e12},  {"T", 0x1p40},   {"TiB", 0x1p40}, {0}};
static const struct flag_unit time_units[] = {{"ms", 1e3}, {"", 1e6},    {"s", 1e6}, {"m", 6e7},
                                              {"h", 36e8}, {"d", 864e8}, {0}};

static const struct {
    const char *value_name;
    const char *expected;
    const struct flag_unit *units;
} types[] = {
    [FLAG_TEXT] = {"TEXT", NULL, NULL},
    [FLAG_LIST] = {"TEXT", NULL, NULL},
    [FLAG_SWITCH] = {"", NULL, NULL},
    [FLAG_INTEGER] = {"N", "a whole number", no_units},
    [FLAG_BYTES] = {"SIZE", "a size such as 512MiB or 2GiB", byte_units},
    [FLAG_DURATION] = {"TIME", "a time such as 30s, 5m, 8h or 90d", time_units},
};

struct flag_variable flag_variable(const struct flag *flag)
{
    struct flag_variable variable;
    snprintf(variable.name, sizeof variable.name, "ASSAY_%s", flag->name);
    for (char *c = variable.name; *c; c++) {
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    }
    return variable;
}

const char *flag_value_name(const struct flag *flag)
{
    return flag->value_name ? flag->value_name : types[flag->type].value_name;
}

static bool read_switch(const char *value, bool *on, struct error *error)
{
    static const char *const off_then_on[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(off_then_on); i++) {
        if (text_equal_any_case(text_of(value), text_of(off_then_on[i]))) {
            *on = i % 2 == 1;
            return true;
        }
    }
    return FAIL(error, "expected true or false, not \"%s\"", value);
}

static struct number_text amount_text(int64_t amount, const struct flag_unit *units)
{
    const struct flag_unit *best = units;
    for (const struct flag_unit *unit = units; unit->suffix && amount != 0; unit++) {
        if (amount % (int64_t)unit->factor == 0) {
            best = unit;
        }
    }
    struct number_text text;
    snprintf(text.text, sizeof text.text, "%.16g%s", (double)amount / best->factor, best->suffix);
    return text;
}

/* NaN unless `value` is a number and one of the units. */
static double amount_of(const char *value, const struct flag_unit *units)
{
    double number;
    const char *suffix = number_scan(value, value + strlen(value), '.', &number);
    for (const struct flag_unit *unit = units; suffix && unit->suffix; unit++) {
        if (text_equal_any_case(text_trim(text_of(suffix)), text_of(unit->suffix))) {
            return number * unit->factor;
        }
    }
    return NAN;
}

static bool read_amount(const struct flag *flag, const char *value, int64_t *destination,
                        struct error *error)
{
    const struct flag_unit *units = types[flag->type].units;
    double amount = amount_of(value, units);
    if (isnan(amount) || (flag->type == FLAG_INTEGER && amount != floor(amount))) {
        return FAIL(error, "expected %s, not \"%s\"", types[flag->type].expected, value);
    }
    /* From 2^53 on, a double no longer tells neighbouring integers apart. */
    const int64_t largest_exact = (INT64_C(1) << 53) - 1;
    int64_t min = MAX(flag->min, -largest_exact);
    int64_t max = flag->max != 0 && flag->max < largest_exact ? flag->max : largest_exact;
    if (amount < (double)min) {
        return FAIL(error, "expected at least %s, not %s", amount_text(min, units).text, value);
    }
    if (amount > (double)max) {
        return FAIL(error, "expected at most %s, not %s", amount_text(max, units).text, value);
    }
    *destination = llround(amount);
    return true;
}

static bool append(struct arena *arena, struct flag_list *list, const char *value,
                   struct error *error)
{
    size_t bytes = list->count * sizeof *list->items;
    const char **items = arena_resize(arena, list->items, bytes, bytes + sizeof *items);
    if (!items) {
        return FAIL_MEMORY(error);
    }
    list->items = items;
    list->items[list->count++] = value;
    return true;
}

bool flag_store(struct arena *arena, const struct flag *flag, const char *value, void *settings,
                struct error *error)
{
    void *destination = (char *)settings + flag->offset;
    switch (flag->type) {
    case FLAG_TEXT:
        *(const char **)destination = value;
        return true;
    case FLAG_LIST:
        return append(arena, destination, value, error);
    case FLAG_SWITCH:
        return read_switch(value, destination, error);
    default:
        return read_amount(flag, value, destination, error);
    }
}
