/* Named time zones, from the system's tz database through cctz. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It owns nothing, and may be copied and shared between threads. */
struct time_zone {
    const void *opaque;
};

/* False unless the name is in the database, as "Europe/Paris" and "UTC" are. */
bool time_zone_find(const char *name, struct time_zone *zone);

/* Turns a local clock's reading, given as if it were UTC, into a timestamp. False if the clock
 * skipped that time or showed it twice. */
bool time_zone_resolve(struct time_zone zone, int64_t *timestamp);

#ifdef __cplusplus
}
#endif
