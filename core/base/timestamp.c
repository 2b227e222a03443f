#include "core/base/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/base/number.h"

/* Years 1 to 9999 fit with room to spare, and differences cannot overflow. */
static const double LARGEST_MICROSECONDS = 3e17;

bool timestamp_of_date(int year, int month, int day, int64_t *timestamp)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (year < 1 || year > 9999 || month < 1 || month > 12) {
        return false;
    }
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day < 1 || day > days_before[month] - days_before[month - 1] + (leap && month == 2)) {
        return false;
    }
    int past = year - 1;
    int days_before_1970 = 719162;
    int64_t days = past * 365 + past / 4 - past / 100 + past / 400 + days_before[month - 1] +
                   (leap && month > 2) + day - 1 - days_before_1970;
    *timestamp = days * 24 * MICROSECONDS_PER_HOUR;
    return true;
}

static bool take(struct text *rest, char wanted)
{
    if (!rest->size || rest->data[0] != wanted) {
        return false;
    }
    rest->data++;
    rest->size--;
    return true;
}

static bool take_digits(struct text *rest, size_t count, int *value)
{
    if (rest->size < count) {
        return false;
    }
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!ascii_is_digit(rest->data[i])) {
            return false;
        }
        *value = *value * 10 + (rest->data[i] - '0');
    }
    rest->data += count;
    rest->size -= count;
    return true;
}

static bool take_time_of_day(struct text *rest, int64_t *time)
{
    int hour;
    int minute;
    int second = 0;
    if (!take_digits(rest, 2, &hour) || !take(rest, ':') || !take_digits(rest, 2, &minute) ||
        (take(rest, ':') && !take_digits(rest, 2, &second))) {
        return false;
    }
    *time = ((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND;
    if (take(rest, '.') || take(rest, ',')) {
        size_t size = rest->size;
        int digit;
        for (int64_t worth = 100000; take_digits(rest, 1, &digit); worth /= 10) {
            *time += digit * worth;
        }
        if (rest->size == size) {
            return false;
        }
    }
    return minute < 60 && second <= 60 && (hour < 24 || *time == 24 * MICROSECONDS_PER_HOUR);
}

static bool take_offset(struct text *rest, int64_t *offset)
{
    *offset = 0;
    take(rest, ' ');
    if (!rest->size || take(rest, 'Z') || take(rest, 'z')) {
        return true;
    }
    if (text_is(*rest, "UTC")) {
        rest->size = 0;
        return true;
    }
    bool behind = take(rest, '-');
    int hours;
    int minutes = 0;
    if ((!behind && !take(rest, '+')) || !take_digits(rest, 2, &hours) ||
        ((take(rest, ':') || rest->size) && !take_digits(rest, 2, &minutes))) {
        return false;
    }
    *offset = (behind ? -60 : 60) * MICROSECONDS_PER_SECOND * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

bool timestamp_parse(struct text text, int64_t *timestamp)
{
    int year;
    int month;
    int day;
    if (!take_digits(&text, 4, &year) || !take(&text, '-') || !take_digits(&text, 2, &month) ||
        !take(&text, '-') || !take_digits(&text, 2, &day) ||
        !timestamp_of_date(year, month, day, timestamp)) {
        return false;
    }
    if (take(&text, 'T') || take(&text, 't') || take(&text, ' ')) {
        int64_t time;
        int64_t offset;
        if (!take_time_of_day(&text, &time) || !take_offset(&text, &offset)) {
            return false;
        }
        *timestamp += time - offset;
    }
    return text.size == 0;
}

bool timestamp_of_epoch(double number, double largest, int64_t *timestamp)
{
    double microseconds = largest >= 1e17   ? number / 1e3
                          : largest >= 1e14 ? number
                          : largest >= 1e11 ? number * 1e3
                                            : number * 1e6;
    if (!(fabs(microseconds) <= LARGEST_MICROSECONDS)) {
        return false;
    }
    int64_t whole = (int64_t)microseconds;
    *timestamp = (double)whole == microseconds ? whole : llround(microseconds);
    return true;
}

bool timestamp_of_serial(double days, int64_t *timestamp)
{
    const double days_before_1970 = 25569;
    return timestamp_of_epoch(round((days - days_before_1970) * 86400e3) / 1e3, 0, timestamp);
}

bool duration_parse(struct text text, int64_t *duration)
{
    static const char units[] = {'s', 'm', 'h', 'd'};
    static const double seconds[] = {1, 60, 3600, 86400};
    const char *unit = text.size ? memchr(units, text.data[text.size - 1], sizeof units) : NULL;
    if (!unit) {
        return false;
    }
    struct text amount = text_trim((struct text){text.data, text.size - 1});
    double number;
    return number_parse(amount.data, amount.size, &number) &&
           timestamp_of_epoch(number * seconds[unit - units], 0, duration) && *duration > 0;
}

struct timestamp_text timestamp_format(int64_t timestamp)
{
    int64_t fraction = timestamp % MICROSECONDS_PER_SECOND;
    fraction += fraction < 0 ? MICROSECONDS_PER_SECOND : 0;
    time_t seconds = (timestamp - fraction) / MICROSECONDS_PER_SECOND;
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    struct timestamp_text out;
    size_t size = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out.text + size, sizeof out.text - size, ".%03dZ", (int)(fraction / 1000));
    return out;
}
