/* Times and durations, as whole microseconds (since 1970, UTC). */
#pragma once

#include <stdint.h>

#include "core/base/text.h"

#define MICROSECONDS_PER_SECOND INT64_C(1000000)
#define MICROSECONDS_PER_HOUR (3600 * MICROSECONDS_PER_SECOND)

/* False if there is no such day. */
bool timestamp_of_date(int year, int month, int day, int64_t *timestamp);

/* ISO 8601: a date alone, or with T or a space, a time, a fraction, and Z or an offset. */
bool timestamp_parse(struct text text, int64_t *timestamp);

/* An epoch number is in seconds, or in ms, us or ns once `largest` (of its column) reaches 1e11,
 * 1e14 or 1e17. False if it is out of range. */
bool timestamp_of_epoch(double number, double largest, int64_t *timestamp);

/* A spreadsheet's days since 30 December 1899, which it keeps to the millisecond. */
bool timestamp_of_serial(double days, int64_t *timestamp);

/* A positive number and s, m, h or d. */
bool duration_parse(struct text text, int64_t *duration);

struct timestamp_text {
    char text[40];
};

/* 2025-05-01T09:00:00.250Z, always with milliseconds. */
struct timestamp_text timestamp_format(int64_t timestamp);
