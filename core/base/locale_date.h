/* Dates as people, spreadsheets and logs write them: 3/14/26 9:00 PM, 14.03.2026, Sat, 14 Mar 2026
 * 21:00:00 GMT, 14/Mar/2026:21:00:00 +0100. Which number is the day is the caller's to settle. */
#pragma once

#include "core/base/timestamp.h"

enum date_order {
    DATE_DMY,
    DATE_MDY,
    DATE_YMD,
    DATE_ORDER_COUNT
};

enum {
    DATE_ANY_ORDER = (1 << DATE_ORDER_COUNT) - 1
};

/* Gives the text's time under each `allowed` order, and returns a bit for each that makes it one.
 * A year of four digits in front, or a month's name, reads the same under all. */
unsigned locale_date_parse(struct text text, unsigned allowed,
                           int64_t timestamps[DATE_ORDER_COUNT]);

/* The same for digits alone, as in 20260314 or 20260314210000, in a known order. */
bool locale_date_parse_digits(struct text text, enum date_order order, int64_t *timestamp);

/* The order that a format such as "%d/%m/%Y", "MM/DD/YYYY" or "dmy" states. */
bool date_order_of_format(const char *format, enum date_order *order);
