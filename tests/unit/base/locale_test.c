#include <criterion/criterion.h>
#include <math.h>

#include "core/base/locale_date.h"
#include "core/base/locale_number.h"

TestSuite(locale, .timeout = TEST_SECONDS);

Test(locale, numbers_under_each_decimal_mark)
{
    const struct {
        const char *text;
        double values[2]; /* with a point, with a comma; NaN if refused */
    } cases[] = {
        {"1,234", {1234, 1.234}},
        {"0,234", {NAN, 0.234}},
        {"1,23", {NAN, 1.23}},
        {"1234,567", {NAN, 1234.567}},
        {"1,234,567.5", {1234567.5, NAN}},
        {"-1.234,5", {NAN, -1234.5}},
        {"12,34,567", {1234567, NAN}},
        {"1\u202f234,5", {NAN, 1234.5}},
        {"1'234.5", {1234.5, NAN}},
        {"(12)", {-12, -12}},
        {"12.5-", {-12.5, NAN}},
        {"\u22123", {-3, -3}},
        {"-$0.02", {-0.02, NAN}},
        {"0,02 \u20ac", {NAN, 0.02}},
        {"57%", {0.57, 0.57}},
        {"1 2", {NAN, NAN}},
        {"--1", {NAN, NAN}},
        {"(-1)", {NAN, NAN}},
        {"%", {NAN, NAN}},
        {"-", {NAN, NAN}},
        {"12 kg", {NAN, NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int mark = 0; mark < 2; mark++) {
            double value;
            bool read = locale_number_parse(text_of(cases[i].text), ".,"[mark], &value);
            cr_expect(read ? value == cases[i].values[mark] : isnan(cases[i].values[mark]),
                      "%s with %c", cases[i].text, ".,"[mark]);
        }
    }
}

Test(locale, dates_under_each_order)
{
    const struct {
        const char *text;
        const char *iso[DATE_ORDER_COUNT];
    } cases[] = {
        {"03/04/2026", {"2026-04-03", "2026-03-04"}},
        {"14.03.2026 9:05", {"2026-03-14T09:05"}},
        {"3/14/26 12:30 AM", {NULL, "2026-03-14T00:30"}},
        {"3/14/2026, 9:00:01\u202fPM", {NULL, "2026-03-14T21:00:01"}},
        {"01-02-03", {"2003-02-01", "2003-01-02", "2001-02-03"}},
        {"2026/3/4", {"2026-03-04", "2026-03-04", "2026-03-04"}},
        {"March 4th, 2026", {"2026-03-04", "2026-03-04", "2026-03-04"}},
        {"Wed, 04 Mar 2026 00:00:00 GMT", {"2026-03-04", "2026-03-04", "2026-03-04"}},
        {"04/Mar/2026:01:00:00 +0100", {"2026-03-04", "2026-03-04", "2026-03-04"}},
        {"30/02/2026", {NULL}},
        {"14/03/2026 13:00 PM", {NULL}},
        {"14/03/2026 09:00 CET", {NULL}},
        {"09:00:00", {NULL}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t timestamps[DATE_ORDER_COUNT];
        unsigned orders = locale_date_parse(text_of(cases[i].text), DATE_ANY_ORDER, timestamps);
        for (int order = 0; order < DATE_ORDER_COUNT; order++) {
            const char *iso = cases[i].iso[order];
            int64_t expected;
            cr_assert_eq(orders >> order & 1, iso != NULL, "%s, order %d", cases[i].text, order);
            cr_assert(
                !iso || (timestamp_parse(text_of(iso), &expected) && timestamps[order] == expected),
                "%s, order %d", cases[i].text, order);
        }
    }
}

Test(locale, formats_state_an_order)
{
    const char *const formats[DATE_ORDER_COUNT][4] = {
        [DATE_DMY] = {"%d/%m/%Y", "DD.MM.YYYY HH:mm", "dmy", "%-d %b %y"},
        [DATE_MDY] = {"%m/%d/%Y %I:%M %p", "M/d/yy", "MDY", "%B %d, %Y"},
        [DATE_YMD] = {"%Y%m%d", "yyyy-MM-dd", "ymd", "%H:%M %y/%m/%d"},
    };
    enum date_order order;
    for (enum date_order expected = 0; expected < DATE_ORDER_COUNT; expected++) {
        for (size_t i = 0; i < 4; i++) {
            cr_assert(date_order_of_format(formats[expected][i], &order) && order == expected, "%s",
                      formats[expected][i]);
        }
    }
    cr_assert_not(date_order_of_format("%H:%M", &order));
}
